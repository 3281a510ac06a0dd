#include "formats/xla/xla_events.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/rocm_transfers.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{1} << 30;  // some 25 times what XLA exports
constexpr std::string_view kGpuPrefix = "/device:GPU:";
constexpr std::string_view kStreamPrefix = "Stream #";

// What follows `key` in text such as "regs:32 grid:1280,1,1".
std::string_view after(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(key);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find_first_of(" \n"));
}

std::uint32_t number_after(std::string_view text, std::string_view key) {
  std::array<std::uint32_t, 1> number{};
  parse_integers(after(text, key), number);
  return number[0];
}

std::uint64_t bytes_in(std::string_view details) {
  const std::string_view size =
      after(details, contains(details, "num_bytes:") ? "num_bytes:" : "size:");
  return parse_number<std::uint64_t>(size).value_or(0);
}

MemoryKind xla_memory(std::string_view name) {
  if (name == "pageable") return MemoryKind::kPageable;
  if (name == "pinned") return MemoryKind::kPinned;
  if (name.starts_with("managed")) return MemoryKind::kManaged;
  return name.starts_with("device") ? MemoryKind::kDevice : MemoryKind::kUnspecified;
}

CopyDirection xla_direction(std::string_view name) {
  using enum CopyDirection;
  constexpr std::pair<std::string_view, CopyDirection> kWords[] = {
      {"H2D", kHostToDevice},
      {"HostToDevice", kHostToDevice},
      {"D2H", kDeviceToHost},
      {"DeviceToHost", kDeviceToHost},
      {"D2D", kDeviceToDevice},
      {"DeviceToDevice", kDeviceToDevice},
      {"P2P", kPeer}};
  for (const auto& [word, direction] : kWords) {
    if (contains(name, word)) return direction;
  }
  return kUnspecified;
}

Work kernel_from(std::string_view details) {
  // On ROCm these two are left uninitialised.
  constexpr std::uint32_t kMaxRegisters = 1024;
  const bool is_credible = number_after(details, "regs:") <= kMaxRegisters;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  parse_integers(after(details, "grid:"), grid);
  parse_integers(after(details, "block:"), block);
  return {.grid_x = grid[0],
          .grid_y = grid[1],
          .grid_z = grid[2],
          .block_x = block[0],
          .block_y = block[1],
          .block_z = block[2],
          .registers = is_credible ? number_after(details, "regs:") : 0,
          .static_shared_bytes = is_credible ? number_after(details, "static_shared:") : 0,
          .dynamic_shared_bytes = number_after(details, "dynamic_shared:")};
}

Work work_of(const ChromeEvent& event) {
  const std::string_view kernel = event.text(Arg::kKernelDetails);
  const std::string_view copy = event.text(Arg::kCopyDetails);
  const std::string_view memset = event.text(Arg::kMemsetDetails);
  const std::optional<Work> transfer = rocm_transfer_named(event.name);
  if (transfer && copy.empty() && memset.empty()) return *transfer;
  if (!kernel.empty()) return kernel_from(kernel);
  if (!copy.empty() || event.name.starts_with("Memcpy")) {
    return {.bytes = bytes_in(copy),
            .kind = WorkKind::kCopy,
            .direction = xla_direction(event.name),
            .from = xla_memory(after(copy, "kind_src:")),
            .to = xla_memory(after(copy, "kind_dst:"))};
  }
  if (!memset.empty() || event.name.starts_with("Memset")) {
    return {.bytes = bytes_in(memset),
            .kind = WorkKind::kMemset,
            .to = xla_memory(after(memset, "kind:"))};
  }
  return {.kind = event.name.starts_with("CudaGraphExec") ? WorkKind::kGraph : WorkKind::kKernel};
}

std::uint64_t xla_thread(std::string_view tid) {
  return static_cast<std::uint64_t>(parse_integer(tid).value_or(0));
}

}  // namespace

void XlaEvents::add(const ChromeEvent& event) {
  if (event.phase != 'M' && event.phase != 'X') return;
  if (tables_.bytes() + events_.size() * sizeof(Event) > kMaxBytes) {
    throw Error(
        concat("its events without a category need over ", format_bytes(kMaxBytes), " of memory"),
        "Profile fewer steps.");
  }
  const StringId pid = tables_.string(event.pid);
  const StringId tid = tables_.string(event.tid);
  if (event.phase == 'M') {
    if (event.name == "process_name") process_names_[pid] = event.text(Arg::kName);
    if (event.name == "thread_name") thread_names_[{pid, tid}] = event.text(Arg::kName);
    return;
  }
  Work work = work_of(event);
  work.name = tables_.string(event.name);
  work.graph = event.u32(Arg::kGraph);
  const bool has_details = std::ranges::any_of(event.args, [](const ArgValue& value) {
    return value.arg == Arg::kKernelDetails || value.arg == Arg::kCopyDetails ||
           value.arg == Arg::kMemsetDetails;
  });
  events_.push_back({event.start, event.end, pid, tid, tables_.work(work),
                     event.u32(Arg::kCorrelation), has_details});
}

bool XlaEvents::is_xla() const {
  return std::ranges::any_of(process_names_, [](const auto& entry) {
    return contains(entry.second, "/device:") || contains(entry.second, "/host:");
  });
}

// A GPU's other rows, such as "XLA Ops", repeat what its streams show.
std::optional<Stream> XlaEvents::stream_of(const Event& event) {
  const std::string& process = process_names_[event.pid];
  const std::string& thread = thread_names_[{event.pid, event.tid}];
  if (!contains(process, kGpuPrefix) || !thread.starts_with(kStreamPrefix)) return std::nullopt;
  return Stream{.device = static_cast<std::int32_t>(number_after(process, kGpuPrefix)),
                .id = number_after(thread, kStreamPrefix)};
}

void XlaEvents::add_host_event(const Event& event, bool launches_kernel, ImportedProcess& process) {
  std::string_view name = text(tables_.rows().works[event.work].name);
  const Index thread = process.thread(xla_thread(text(event.tid)));
  if (event.correlation == 0) {
    return process.add(Range{.start = event.start,
                             .end = event.end,
                             .thread = thread,
                             .name = process.string(name),
                             .kind = RangeKind::kOperator});
  }
  // XLA names a launch after its kernel.
  if (launches_kernel && classify_call(name) == CallKind::kOther) name = kUnnamedLaunch;
  process.add(Call{.start = event.start,
                   .end = event.end,
                   .correlation = event.correlation,
                   .thread = thread,
                   .name = process.string(plain_call_name(name))});
}

// GPU work that is on no stream's row, and repeats none that is.
void XlaEvents::note_stray_work(ImportedProcess& process) {
  std::set<std::tuple<StringId, Time, Time>> strays;
  for (const Event& event : events_) {
    if (event.has_details && !stream_of(event) && !contains(process_names_[event.pid], "/host:")) {
      strays.emplace(event.pid, event.start, event.end);
    }
  }
  for (const Event& event : events_) {
    if (!strays.empty() && stream_of(event)) strays.erase({event.pid, event.start, event.end});
  }
  if (strays.empty()) return;
  process.add_notice(
      "unknown-records",
      "Skipped {count} GPU operation(s) on rows that are not named as a GPU's streams "
      "are, so the GPU did more than is shown.",
      strays.size());
}

void XlaEvents::finish(ImportedProcess& process) {
  std::unordered_set<std::uint32_t> kernel_launches;
  for (const Event& event : events_) {
    const std::optional<Stream> stream = stream_of(event);
    if (!stream) continue;
    Work work = tables_.rows().works[event.work];
    if (work.kind == WorkKind::kKernel) kernel_launches.insert(event.correlation);
    work.name = work.kind == WorkKind::kKernel ? process.string(text(work.name)) : 0;
    process.add(Operation{.start = event.start,
                          .end = event.end,
                          .correlation = event.correlation,
                          .stream = process.stream(*stream),
                          .work = process.work(work)});
  }
  for (const Event& event : events_) {
    if (contains(process_names_[event.pid], "/device:")) continue;
    add_host_event(event, kernel_launches.contains(event.correlation), process);
  }
  process.close_events();
  note_stray_work(process);
  for (const auto& [ids, name] : thread_names_) {
    if (contains(process_names_[ids.first], "/device:")) continue;
    process.thread(xla_thread(text(ids.second)), name);
  }
  constexpr std::size_t kExportLimit = 1'000'000;
  if (events_.size() == kExportLimit) {
    process.add_notice("export-limit",
                       "The file has exactly the 1,000,000 events at which XLA's export stops, so "
                       "later work is probably missing. Profile fewer steps.");
  }
}

}  // namespace warptrace
