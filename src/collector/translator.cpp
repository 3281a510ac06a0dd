#include "collector/translator.h"

#include <algorithm>

#include "collector/conversions.h"
#include "nvidia/uuid.h"
#include "trace/chunk.h"

namespace warptrace {
namespace {

using cupti::Kind;

template <class Record>
const Record& as(const void* record) {
  return *static_cast<const Record*>(record);
}

// Calls `visit` with the record if it is one of GPU work on a stream.
template <class Visit>
bool visit_operation(Kind kind, const void* record, const Visit& visit) {
  switch (kind) {
    case Kind::kConcurrentKernel:
      visit(as<cupti::Kernel>(record));
      return true;
    case Kind::kMemcpy:
      visit(as<cupti::Memcpy>(record));
      return true;
    case Kind::kPeerMemcpy:
      visit(as<cupti::PeerMemcpy>(record));
      return true;
    case Kind::kMemset:
      visit(as<cupti::Memset>(record));
      return true;
    case Kind::kGraphTrace:
      visit(as<cupti::GraphTrace>(record));
      return true;
    case Kind::kDecompression:
      visit(as<cupti::Decompression>(record));
      return true;
    default:
      return false;
  }
}

Time trace_time(std::uint64_t cupti_time) { return static_cast<Time>(cupti_time - kCuptiEpoch); }

}  // namespace

void Translator::start_buffer(Borrower borrower) {
  // A handle passes to a new thread when its own ends, so each buffer says anew whose it is.
  if (borrower.tid != 0) tid_by_handle_[borrower.handle] = borrower.tid;
  recent_names_.fill({nullptr, 0});
  recent_thread_ = {0, kNone};
  recent_stream_ = {{}, kNone};
  now_ = clock_.now();
}

bool Translator::is_work_or_call(Kind kind, const void* record) {
  return kind == Kind::kRuntime || kind == Kind::kDriver ||
         visit_operation(kind, record, [](const auto&) {});
}

bool Translator::lacks_end_time(Kind kind, const void* record) {
  bool lacks = false;
  visit_operation(kind, record, [&](const auto& operation) { lacks = operation.end == 0; });
  return lacks;
}

std::uint64_t Translator::fingerprint(Kind kind, const void* record) {
  if (kind == Kind::kDevice)
    return checksum({static_cast<const char*>(record), sizeof(cupti::Device)});
  std::array<std::uint64_t, 4> fields = {static_cast<std::uint64_t>(kind)};
  const auto take = [&](const auto& event) {
    fields = {fields[0], event.start, event.end, event.correlation};
  };
  if (kind == Kind::kRuntime || kind == Kind::kDriver) {
    take(as<cupti::Api>(record));
  } else if (kind == Kind::kMemory) {
    const auto& memory = as<cupti::Memory>(record);
    fields = {fields[0], memory.time, memory.address, memory.bytes};
  } else {
    visit_operation(kind, record, take);
  }
  return checksum({reinterpret_cast<const char*>(fields.data()), sizeof fields});
}

bool Translator::are_usable(std::uint64_t start, std::uint64_t end) const {
  constexpr Time kSlack = 60 * kSecond;
  return start <= end && trace_time(start) > -kSlack && trace_time(end) < now_ + kSlack &&
         trace_time(start) <= trace_time(end);
}

StringId Translator::name_at(const char* name) {
  auto& [address, id] = recent_names_[reinterpret_cast<std::uintptr_t>(name) / 16 % 251];
  if (address != name) id = name == nullptr ? 0 : outbox_.string(name);
  address = name;
  return id;
}

Index Translator::stream_row(std::uint32_t device, std::uint32_t context, std::uint32_t id) {
  auto& [stream, row] = recent_stream_;
  if (row == kNone || stream.id != id || stream.context != context ||
      stream.device != ordinal(device)) {
    stream = {.device = ordinal(device), .context = context, .id = id};
    row = outbox_.stream(stream);
  }
  return row;
}

Index Translator::thread_row(std::uint32_t thread) {
  if (recent_thread_.first != thread || recent_thread_.second == kNone) {
    const auto known = tid_by_handle_.find(thread);
    recent_thread_ = {thread,
                      outbox_.known_thread(known == tid_by_handle_.end() ? thread : known->second)};
  }
  return recent_thread_.second;
}

Work Translator::work_of(const cupti::Kernel& record) {
  return {.graph_node = record.graph_node,
          .name = name_at(record.name),
          .graph = record.graph,
          .grid_x = record.grid[0],
          .grid_y = record.grid[1],
          .grid_z = record.grid[2],
          .block_x = record.block[0],
          .block_y = record.block[1],
          .block_z = record.block[2],
          .cluster_blocks = record.cluster[0] * record.cluster[1] * record.cluster[2],
          .registers = record.registers,
          .static_shared_bytes = record.static_shared,
          .dynamic_shared_bytes = record.dynamic_shared,
          .local_bytes = record.local_per_thread};
}

template <class Record>
Operation Translator::operation_from(const Record& record) {
  Work work;
  if constexpr (std::is_same_v<Record, cupti::Kernel>) {
    work = work_of(record);
  } else {
    work = unnamed_work(record);
  }
  if constexpr (std::is_same_v<Record, cupti::Memcpy>) {
    if (version_ >= CudaVersion{.major = 12, .minor = 8})
      work.batched = batch_size(as<cupti::BatchedMemcpy>(&record).count);
  }
  return {.correlation = record.correlation,
          .stream = stream_row(record.device, record.context, record.stream),
          .work = outbox_.work(work)};
}

template <class Record>
void Translator::add_operation(const Record& record) {
  if (!window_.admits_call(record.correlation)) return;
  Operation operation = operation_from(record);
  if (!are_usable(record.start, record.end)) {
    outbox_.rows().untimed.push_back(operation);
    return;
  }
  operation.start = trace_time(record.start);
  operation.end = trace_time(record.end);
  outbox_.rows().operations.push_back(operation);
}

void Translator::add_unfinished(Kind kind, const void* record) {
  visit_operation(kind, record, [this](const auto& unfinished) {
    Batch& batch = outbox_.rows();
    const bool is_queued_behind = std::ranges::any_of(batch.running, [&](const Operation& first) {
      const Stream& stream = batch.streams[first.stream];
      return stream.id == unfinished.stream && stream.context == unfinished.context;
    });
    if (!is_queued_behind && window_.admits_call(unfinished.correlation)) {
      batch.running.push_back(operation_from(unfinished));
      batch.running.back().start = batch.running.back().end = now_;
    }
  });
}

void Translator::add(Kind kind, const void* record) {
  if (visit_operation(kind, record, [this](const auto& operation) { add_operation(operation); })) {
    return;
  }
  switch (kind) {
    case Kind::kRuntime:
      return add_call(cupti::Domain::kRuntime, as<cupti::Api>(record));
    case Kind::kDriver:
      return add_call(cupti::Domain::kDriver, as<cupti::Api>(record));
    case Kind::kUnifiedMemoryCounter:
      return add_migration(as<cupti::UnifiedMemoryCounter>(record));
    case Kind::kMemory:
      return add_allocation(as<cupti::Memory>(record));
    case Kind::kOverhead:
      return add_overhead(as<cupti::Overhead>(record));
    case Kind::kDevice:
      return add_device(as<cupti::Device>(record));
    case Kind::kContext:
      return add_context(as<cupti::Context>(record));
    case Kind::kStream:
      return add_stream(as<cupti::Stream>(record));
    default:
      outbox_.add_notice("unknown-records",
                         "CUPTI sent {count} records of kinds that warptrace did not ask for, and "
                         "they were skipped. Another tool in the program may be using CUPTI.");
  }
}

void Translator::add_migration(const cupti::UnifiedMemoryCounter& record) {
  Work work{.bytes = record.bytes,
            .kind = WorkKind::kMigration,
            .direction = CopyDirection::kHostToDevice,
            .from = MemoryKind::kManaged,
            .to = MemoryKind::kManaged};
  std::uint32_t device = record.to_device;
  if (record.counter == cupti::CounterKind::kDeviceToHost) {
    work.direction = CopyDirection::kDeviceToHost;
    device = record.from_device;
  } else if (record.counter == cupti::CounterKind::kDeviceToDevice) {
    work.direction = CopyDirection::kPeer;
    work.peer_from = ordinal(record.from_device);
    work.peer_to = ordinal(record.to_device);
  }
  const bool timed = are_usable(record.start, record.end);
  const Time start = timed ? trace_time(record.start) : 0;
  const Time end = timed ? trace_time(record.end) : 0;
  if (timed && !window_.admits_span(start, end)) return;
  const Index stream = outbox_.stream(
      {.device = ordinal(device), .id = kMigrationStream, .kind = StreamKind::kMigration});
  (timed ? outbox_.rows().operations : outbox_.rows().untimed)
      .push_back({.start = start, .end = end, .stream = stream, .work = outbox_.work(work)});
}

void Translator::add_call(cupti::Domain domain, const cupti::Api& record) {
  const std::uint32_t index = CallCatalog::index_of(domain, record.callback_id);
  if (index == kNone || !calls_.entries()[index].is_recorded) return;
  if (window_.is_limited() && calls_.entries()[index].marks_capture()) return;  // the tracer has it
  // A call still in progress at exit has no end.
  if (!are_usable(record.start, record.end)) return;
  const Time start = trace_time(record.start);
  if (!window_.admits_call(record.correlation) && !window_.admits_span(start, start)) return;

  const std::string_view name = calls_.entries()[index].name;
  auto& [address, id] = recent_names_[index % recent_names_.size()];
  if (address != name.data()) id = outbox_.string(name);
  address = name.data();
  outbox_.rows().calls.push_back({.start = start,
                                  .end = trace_time(record.end),
                                  .correlation = record.correlation,
                                  .thread = thread_row(record.thread),
                                  .name = id,
                                  .result = record.result,
                                  .stack = stack_of_call_(record.correlation)});
}

// Kept outside the window too, since what is allocated within it depends on all that came before.
void Translator::add_allocation(const cupti::Memory& record) {
  const MemoryKind kind = memory_kind(static_cast<cupti::MemoryKind>(record.memory_kind));
  saw_managed_memory_ |= kind == MemoryKind::kManaged;
  const auto bytes = static_cast<std::int64_t>(record.bytes);
  outbox_.rows().allocations.push_back(
      {.time = are_usable(record.time, record.time) ? trace_time(record.time) : now_,
       .address = record.address,
       .bytes = record.operation == cupti::kMemoryRelease ? -bytes : bytes,
       .pool_bytes = record.pool_type == cupti::kLocalPool ? record.pool_bytes : 0,
       .correlation = record.correlation,
       .stream = outbox_.stream({.device = ordinal(record.device),
                                 .context = record.context == cupti::kNoId ? 0 : record.context,
                                 .id = record.is_async != 0 ? record.stream : kNone}),
       .stack = record.correlation == 0 ? 0 : stack_of_call_(record.correlation),
       .kind = kind});
}

void Translator::add_overhead(const cupti::Overhead& record) {
  // Flushes happen on our own thread, and cost the program nothing that a record would show.
  if (record.object_kind != cupti::kObjectThread || !are_usable(record.start, record.end) ||
      record.overhead == cupti::OverheadKind::kBufferFlush) {
    return;
  }
  const Time start = trace_time(record.start);
  const Time end = trace_time(record.end);
  if (!window_.admits_span(start, end)) return;
  outbox_.rows().overheads.push_back({.start = start,
                                      .end = end,
                                      .thread = thread_row(record.thread),
                                      .kind = overhead_kind(record.overhead)});
}

void Translator::add_device(const cupti::Device& record) {
  if (record.is_visible == 0) return;
  devices_.push_back(
      {.properties = {.memory_bytes = record.memory_bytes,
                      .memory_bytes_per_second = 1000 * record.memory_kilobytes_per_second,
                      .ordinal = ordinal(record.id),
                      .compute_major = record.compute_major,
                      .compute_minor = record.compute_minor,
                      .multiprocessors = record.multiprocessors,
                      .copy_engines = record.copy_engines,
                      .clock_khz = record.clock_khz,
                      .warp_size = record.warp_size,
                      .threads_per_multiprocessor =
                          record.warps_per_multiprocessor * record.warp_size,
                      .blocks_per_multiprocessor = record.blocks_per_multiprocessor,
                      .registers_per_multiprocessor = record.registers_per_multiprocessor,
                      .shared_bytes_per_multiprocessor = record.shared_per_multiprocessor},
       .name = record.name == nullptr ? "" : record.name,
       .uuid = record.is_mig != 0 ? format_uuid("MIG", record.mig_uuid)
                                  : format_uuid("GPU", record.uuid),
       .parent_uuid = record.is_mig != 0 ? format_uuid("GPU", record.uuid) : ""});
  describe(devices_.back());
}

void Translator::describe(const KnownDevice& device) {
  DeviceProperties properties = device.properties;
  properties.name = outbox_.string(device.name);
  properties.uuid = outbox_.string(device.uuid);
  properties.parent_uuid = outbox_.string(device.parent_uuid);
  outbox_.rows().devices.push_back(properties);
}

void Translator::describe_devices() {
  for (const KnownDevice& device : devices_) describe(device);
}

void Translator::add_stream(const cupti::Stream& record) {
  outbox_.stream({.context = record.context,
                  .id = record.stream,
                  .kind = stream_kind(record.flag),
                  .priority = record.priority});
}

void Translator::add_context(const cupti::Context& record) {
  if (version_ >= CudaVersion{.major = 12, .minor = 4}) {
    if (const auto& green = as<cupti::GreenContext>(&record); green.is_green != 0) {
      outbox_.stream({.device = ordinal(record.device),
                      .context = record.context,
                      .id = kNone,
                      .multiprocessors = green.multiprocessors});
      return;
    }
  }
  outbox_.stream({.device = ordinal(record.device),
                  .context = record.context,
                  .id = record.null_stream,
                  .kind = StreamKind::kLegacyDefault});
}

}  // namespace warptrace
