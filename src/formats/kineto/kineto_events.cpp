#include "formats/kineto/kineto_events.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "formats/cupti_values.h"
#include "formats/kineto/kineto_collectives.h"
#include "formats/narrowing.h"
#include "formats/rocm_transfers.h"
#include "trace/call_kind.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

constexpr std::string_view kOutOfMemoryEvent = "[OutOfMemory]";

enum class Category {
  kKernel,
  kCopy,
  kMemset,
  kCall,
  kOperator,
  kAnnotation,
  kPython,
  kWait,
  kRecord,
  kOverhead,
  kInstant,
  kCounters,
  kRedundant,
  kUnknownToUs,
};

Category category_of(std::string_view name) {
  using enum Category;
  constexpr std::pair<std::string_view, Category> kCategories[] = {
      {"cpu_op", kOperator},
      {"cuda_runtime", kCall},
      {"kernel", kKernel},
      {"python_function", kPython},
      {"cuda_driver", kCall},
      {"gpu_memcpy", kCopy},
      {"gpu_memset", kMemset},
      {"user_annotation", kAnnotation},
      {"cuda_sync", kWait},
      {"cuda_event", kRecord},
      {"cpu_instant_event", kInstant},
      {"overhead", kOverhead},
      {"Operator", kOperator},
      {"Runtime", kCall},
      {"Kernel", kKernel},
      {"Memcpy", kCopy},
      {"Memset", kMemset},
      {"operator", kOperator},
      {"runtime", kCall},
      {"memcpy", kCopy},
      {"memset", kMemset},
      {"cuda_profiler_range", kCounters},
      {"gpu_user_annotation", kRedundant},
      {"Trace", kRedundant},
      {"external_correlation", kRedundant}};
  for (const auto& [spelling, category] : kCategories) {
    if (spelling == name) return category;
  }
  return kUnknownToUs;
}

// From "7" or "stream 7".
std::optional<std::int64_t> trailing_number(std::string_view text) {
  return parse_integer(text.substr(text.rfind(' ') + 1));
}

std::uint64_t thread_id_of(std::string_view tid) {
  const std::optional<std::int64_t> number = parse_integer(tid);
  if (!number) return static_cast<std::uint32_t>(std::hash<std::string_view>{}(tid));
  // A pthread id that was cut to 32 bits is often negative.
  return *number < 0 ? static_cast<std::uint32_t>(*number) : static_cast<std::uint64_t>(*number);
}

Stream stream_as_written(const ChromeEvent& event) {
  const auto arg_or = [&event](Arg arg, std::string_view row) {
    const std::optional<std::int64_t> given = parse_integer(event.text(arg));
    return given ? *given : trailing_number(row).value_or(kUnknown);
  };
  return {.device = narrow_ordinal(arg_or(Arg::kDevice, event.pid)),
          .context = event.u32(Arg::kContext),
          .id = narrow_stream_id(arg_or(Arg::kStream, event.tid))};
}

MemoryKind memory_named(std::string_view text) {
  if (contains(text, "Pageable")) return MemoryKind::kPageable;
  if (contains(text, "Pinned")) return MemoryKind::kPinned;
  if (contains(text, "Managed")) return MemoryKind::kManaged;
  const bool is_device = contains(text, "Device") || contains(text, "Array");
  return is_device ? MemoryKind::kDevice : MemoryKind::kUnspecified;
}

CopyDirection direction_named(std::string_view name) {
  constexpr std::string_view kCopyKinds[] = {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                             "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
  const auto* found = std::ranges::find_if(
      kCopyKinds, [name](std::string_view kind) { return contains(name, kind); });
  return found == std::end(kCopyKinds) ? CopyDirection::kUnspecified
                                       : cupti_values::copy_direction(found - kCopyKinds + 1);
}

WaitKind wait_named(std::string_view name) {
  if (name == "Event Sync") return WaitKind::kHostForEvent;
  if (name == "Stream Wait Event") return WaitKind::kStreamForEvent;
  if (name == "Stream Sync") return WaitKind::kHostForStream;
  return name == "Context Sync" ? WaitKind::kHostForDevice : WaitKind::kUnspecified;
}

template <class Read>
void read_json(std::string_view text, const Read& read) {
  const std::string padded = concat(text, std::string(JsonCursor::kPadding, '\0'));
  JsonStrings strings;
  JsonCursor json(std::string_view(padded).substr(0, text.size()), strings);
  read(json);
}

void set_property(DeviceProperties& device, std::string_view key, std::int64_t value) {
  using Properties = DeviceProperties;
  constexpr std::pair<std::string_view, std::uint32_t Properties::*> kFields[] = {
      {"computeMajor", &Properties::compute_major},
      {"major", &Properties::compute_major},
      {"computeMinor", &Properties::compute_minor},
      {"minor", &Properties::compute_minor},
      {"numSms", &Properties::multiprocessors},
      {"multiProcessorCount", &Properties::multiprocessors},
      {"warpSize", &Properties::warp_size},
      {"maxThreadsPerMultiprocessor", &Properties::threads_per_multiprocessor},
      {"maxThreadsPerMultiProcessor", &Properties::threads_per_multiprocessor},
      {"regsPerMultiprocessor", &Properties::registers_per_multiprocessor},
      {"sharedMemPerMultiprocessor", &Properties::shared_bytes_per_multiprocessor},
      {"maxSharedMemoryPerMultiProcessor", &Properties::shared_bytes_per_multiprocessor}};
  if (key == "id") device.ordinal = static_cast<std::int32_t>(value);
  if (key == "totalGlobalMem") device.memory_bytes = static_cast<std::uint64_t>(value);
  for (const auto& [name, field] : kFields) {
    if (name == key) device.*field = static_cast<std::uint32_t>(value);
  }
}

}  // namespace

void KinetoEvents::add(const ChromeEvent& event) {
  if (event.phase == 'M') return add_name(event);
  if (event.name == "[memory]" || event.name == kOutOfMemoryEvent) return add_memory(event);
  const Category category = category_of(event.category);
  if (event.phase != 'X' && category != Category::kInstant && category != Category::kRecord) {
    if (event.phase == 'B' || event.phase == 'b') unread_.add(event, "begin and end pairs");
    return;
  }
  has_known_events_ |= category != Category::kUnknownToUs;
  switch (category) {
    case Category::kKernel:
      return add_kernel(event);
    case Category::kCopy:
      return add_transfer(event, WorkKind::kCopy);
    case Category::kMemset:
      return add_transfer(event, WorkKind::kMemset);
    case Category::kCall:
      return add_call(event);
    case Category::kOperator:
      // Until 2022, steps had no category of their own.
      return add_range(event, event.name.starts_with("ProfilerStep#") ? RangeKind::kNested
                                                                      : RangeKind::kOperator);
    case Category::kAnnotation:
      return add_range(event, RangeKind::kNested);
    case Category::kPython:
      return add_range(event, RangeKind::kFrame, "python");
    case Category::kInstant:
      return add_range(event, RangeKind::kMark);
    case Category::kWait:
      return add_wait(event);
    case Category::kRecord:
      return add_record(event.u32(Arg::kCorrelation), event.u32(Arg::kEvent), stream_of(event));
    case Category::kOverhead:
      return add_overhead(event);
    case Category::kCounters:
      ++counter_ranges_;
      return;
    case Category::kRedundant:
      return;
    case Category::kUnknownToUs:
      return unread_.add(event, event.category);
  }
}

// A context belongs to one GPU, but in files that were merged, several GPUs have a context 1.
Stream KinetoEvents::stream_of(const ChromeEvent& event) {
  Stream stream = stream_as_written(event);
  if (device_by_context_.try_emplace(stream.context, stream.device).first->second !=
      stream.device) {
    stream.context = 0;
  }
  return stream;
}

void KinetoEvents::add_operation(const ChromeEvent& event, Work work) {
  work.graph = event.u32(Arg::kGraph);
  work.graph_node = static_cast<std::uint64_t>(event.number(Arg::kGraphNode));
  const Stream stream = stream_of(event);
  lowest_ordinal_ = std::min(lowest_ordinal_, stream.device);
  highest_ordinal_ = std::max(highest_ordinal_, stream.device);
  process_.add(Operation{.start = event.start,
                         .end = event.end,
                         .correlation = event.u32(Arg::kCorrelation),
                         .stream = process_.stream(stream),
                         .work = process_.work(work)});
}

void KinetoEvents::add_kernel(const ChromeEvent& event) {
  if (std::optional<Work> transfer = rocm_transfer_named(event.name)) {
    transfer->bytes = static_cast<std::uint64_t>(event.number(Arg::kBytes));
    return add_operation(event, *transfer);
  }
  if (std::optional<CollectiveCall> call = collective_beside(event);
      call && call->correlation != 0) {
    call->thread = process_.thread(pid());
    process_.add(*call);
  }
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  parse_integers(event.text(Arg::kGrid), grid);
  parse_integers(event.text(Arg::kBlock), block);
  add_operation(event, {.name = process_.string(event.name),
                        .grid_x = grid[0],
                        .grid_y = grid[1],
                        .grid_z = grid[2],
                        .block_x = block[0],
                        .block_y = block[1],
                        .block_z = block[2],
                        .registers = narrow_size(event.number(Arg::kRegisters)),
                        // It has both kinds of shared memory in one number.
                        .static_shared_bytes = narrow_size(event.number(Arg::kSharedMemory))});
}

// Only the name says more: "Memcpy HtoD (Pageable -> Device)", "Memset (Device)".
void KinetoEvents::add_transfer(const ChromeEvent& event, WorkKind kind) {
  Work work{.bytes = static_cast<std::uint64_t>(event.number(Arg::kBytes)), .kind = kind};
  const std::string_view route =
      event.name.substr(std::min(event.name.find('('), event.name.size()));
  const std::size_t arrow = route.find("->");
  work.to = memory_named(arrow == std::string_view::npos ? route : route.substr(arrow));
  if (kind == WorkKind::kCopy) {
    work.from = memory_named(route.substr(0, arrow));
    work.direction = direction_named(event.name);
    work.peer_from = narrow_ordinal(event.number(Arg::kFromDevice, kUnknown));
    work.peer_to = narrow_ordinal(event.number(Arg::kToDevice, kUnknown));
  }
  add_operation(event, work);
}

Index KinetoEvents::host_thread(const ChromeEvent& event) {
  if (pid_.empty()) pid_ = event.pid;
  return process_.thread(thread_id_of(event.tid));
}

void KinetoEvents::add_call(const ChromeEvent& event) {
  process_.add(Call{.start = event.start,
                    .end = event.end,
                    .correlation = event.u32(Arg::kCorrelation),
                    .thread = host_thread(event),
                    .name = process_.string(plain_call_name(event.name))});
  if (!std::exchange(has_calls_, true)) pid_ = event.pid;  // operators may sit on other rows
  has_other_pids_ |= event.pid != pid_;
  has_cuda_calls_ |= event.name.starts_with("cu");
}

void KinetoEvents::add_range(const ChromeEvent& event, RangeKind kind, std::string_view domain) {
  process_.add(Range{.start = event.start,
                     .end = event.end,
                     .thread = host_thread(event),
                     .name = process_.string(event.name),
                     .domain = domain.empty() ? 0 : process_.string(domain),
                     .kind = kind});
}

// Most files tell of an event's recording only when something waits for it.
void KinetoEvents::add_wait(const ChromeEvent& event) {
  const Stream stream = stream_of(event);
  const std::int64_t record = event.number(Arg::kWaitRecord, kUnknown);
  const auto id =
      static_cast<std::uint32_t>(std::max<std::int64_t>(event.number(Arg::kEvent, record), 0));
  if (const std::int64_t source = event.number(Arg::kWaitStream, kUnknown);
      source >= 0 && record > 0) {
    Stream recorded_on = stream;
    recorded_on.id = static_cast<std::uint32_t>(source);
    add_record(static_cast<std::uint32_t>(record), id, recorded_on);
  }
  process_.add(Wait{.start = event.start,
                    .end = event.end,
                    .correlation = event.u32(Arg::kCorrelation),
                    .stream = process_.stream(stream),
                    .event = id,
                    .kind = wait_named(event.name)});
}

void KinetoEvents::add_record(std::uint32_t correlation, std::uint32_t event,
                              const Stream& stream) {
  if (!recorded_.insert(correlation).second) return;
  process_.add(EventRecord{.correlation = correlation, .event = event}, stream);
}

std::uint32_t KinetoEvents::pid() const {
  return static_cast<std::uint32_t>(parse_integer(pid_).value_or(0));
}

// Kineto seldom says which thread it held up; the main one is likeliest.
void KinetoEvents::add_overhead(const ChromeEvent& event) {
  const std::uint64_t thread = thread_id_of(event.tid);
  process_.add(Overhead{.start = event.start,
                        .end = event.end,
                        .thread = process_.thread(thread == 0 ? pid() : thread),
                        .kind = cupti_values::overhead_kind(event.name)});
}

// These are tensors within PyTorch's cache, not what it asked CUDA for.
void KinetoEvents::add_memory(const ChromeEvent& event) {
  constexpr std::int64_t kCuda = 1;
  const std::int64_t total = event.number(Arg::kTotalAllocated, kUnknown);
  if (event.number(Arg::kDeviceType) != kCuda || total < 0) return;
  const auto device = static_cast<std::int32_t>(event.number(Arg::kDevice));
  const Stream gpu{.device = device, .id = kNone};
  const bool has_failed = event.name == kOutOfMemoryEvent;
  const std::int64_t bytes = event.number(Arg::kBytes);
  TensorAllocation tensor{.time = event.start,
                          .address = static_cast<std::uint64_t>(event.number(Arg::kAddress)),
                          .bytes = has_failed ? 0 : bytes};
  const auto reserved =
      static_cast<std::uint64_t>(std::max<std::int64_t>(event.number(Arg::kTotalReserved), 0));
  if (const auto totals =
          totals_[device].before(tensor, static_cast<std::uint64_t>(total), reserved))
    process_.add(*totals, gpu);
  if (has_failed) {
    return process_.add(
        FailedAllocation{.time = tensor.time, .bytes = static_cast<std::uint64_t>(bytes)}, gpu);
  }
  process_.add(tensor, gpu, thread_id_of(event.tid));
  // In place of CUDA's allocations, each event replaces one block with the running total.
  process_.add(Allocation{.time = event.start,
                          .address = static_cast<std::uint64_t>(device),
                          .bytes = total,
                          .kind = MemoryKind::kDevice},
               gpu);
}

void KinetoEvents::add_name(const ChromeEvent& event) {
  constexpr std::size_t kMaxNames = 100'000;
  constexpr std::size_t kLongestName = 1000;
  if (process_names_.size() + thread_names_.size() >= kMaxNames ||
      event.pid.size() + event.tid.size() > kLongestName) {
    return;
  }
  const std::string_view name = event.text(Arg::kName).substr(0, kLongestName);
  if (event.name == "process_name") process_names_[std::string(event.pid)] = name;
  if (event.name == "thread_name")
    thread_names_[{std::string(event.pid), std::string(event.tid)}] = name;
}

void KinetoEvents::add_metadata(std::string_view key, std::string_view text) {
  has_metadata_ |= key == "schemaVersion";
  if (key == "baseTimeNanoseconds") identity_.wall_origin = parse_integer(text).value_or(0);
  if (key == "host_name") host_ = text;
  if (key == "deviceProperties" || key == "computeProperties") devices_ = text;
  if (key != "distributedInfo") return;
  read_json(text, [this](JsonCursor& json) {
    json.members([&](std::string_view name) {
      const std::optional<std::int64_t> number = parse_integer(json.value());
      if (name == "rank") identity_.rank = static_cast<std::int32_t>(number.value_or(kUnknown));
      if (name == "world_size") world_size_ = number.value_or(0);
    });
  });
}

void KinetoEvents::describe_devices() {
  constexpr std::size_t kMaxDevices = 4096;
  read_json(devices_, [this](JsonCursor& json) {
    json.elements([&] {
      DeviceProperties device{.ordinal = kUnknown};
      json.members([&](std::string_view key) {
        const std::string_view text = json.value();
        if (key == "name") device.name = process_.string(text);
        set_property(device, key, parse_integer(text).value_or(0));
      });
      std::vector<DeviceProperties>& devices = process_.rows().devices;
      if (device.ordinal != kUnknown && devices.size() < kMaxDevices) devices.push_back(device);
    });
  });
}

// ROCm numbers its processors among the GPUs, so its events do go beyond the list. If all work
// does, it is the list that is short.
void KinetoEvents::check_ordinals() {
  const std::vector<DeviceProperties>& devices = process_.rows().devices;
  if (!has_cuda_calls_ || has_other_pids_ || devices.empty()) return;
  const std::int32_t last = std::ranges::max(devices, {}, &DeviceProperties::ordinal).ordinal;
  if (lowest_ordinal_ > last || highest_ordinal_ <= last) return;
  process_.add_notice("impossible-values",
                      concat("Some work is on GPU ", highest_ordinal_, ", but the file lists only ",
                             count_of(devices.size(), "GPU"),
                             ". It is damaged, or was put together from several."));
}

Identity KinetoEvents::finish() {
  identity_.pid = pid();
  process_.close_events();

  describe_devices();
  check_ordinals();
  for (const auto& [ids, name] : thread_names_) {
    if (ids.first == pid_) process_.thread(thread_id_of(ids.second), name);
  }
  for (const auto& [kind, count] : unread_.counts_by_kind()) {
    process_.add_notice("unknown-records",
                        concat("Skipped {count} event(s) of a kind that warptrace does not use: ",
                               elide(printable(kind), 60), "."),
                        count);
  }
  if (counter_ranges_ > 0) {
    process_.add_notice("unknown-records",
                        "Skipped {count} kernel(s) whose hardware counters were read, since that "
                        "mode does not record when they ran. For a timeline, profile again without "
                        "profiler_metrics.",
                        counter_ranges_);
  }
  if (has_other_pids_) {
    process_.add_notice("merged-processes",
                        "The file has calls of several processes, and does not say whose each GPU "
                        "operation is. They are treated as one; give the original files instead.");
  }
  if (world_size_ > 1) process_.add_property(property::kWorldSize, concat(world_size_));
  identity_.host = process_.string(host_);
  identity_.command = process_.string(process_names_[pid_]);
  return identity_;
}

}  // namespace warptrace
