#include "analysis/warnings.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/gpu_faults.h"
#include "analysis/missing_work.h"
#include "analysis/names.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "trace/clock_alignment.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

using Warnings = std::vector<Warning>;

constexpr std::size_t kItemsNamed = 4;

std::string brief_list(std::vector<std::string> items) {
  if (items.size() <= kItemsNamed) return join(items, ", ");
  const std::size_t more = items.size() - kItemsNamed;
  items.resize(kItemsNamed);
  return concat(join(items, ", "), " and ", format_count(more), " more");
}

std::string brief_label(const Trace& trace, const Operation& operation) {
  return elide(label_of(trace, trace.work_of(operation)), 60);
}

bool has_warning(const Warnings& warnings, std::initializer_list<std::string_view> ids) {
  return std::ranges::any_of(
      warnings, [ids](const Warning& warning) { return std::ranges::count(ids, warning.id) > 0; });
}

bool is_cut(const Trace& trace) {
  return trace.damage.cut || std::ranges::any_of(trace.processes, [](const Process& process) {
           return process.identity.role == Role::kRecorder && !process.ended;
         });
}

void check_file(const Trace& trace, Warnings& warnings) {
  const Damage& damage = trace.damage;
  if (is_cut(trace)) {
    Time last = trace.origin;
    for (const Process& process : trace.processes) last = std::max(last, process.last_time);
    const bool is_explained = has_warning(warnings, {"connection-lost"});
    warnings.push_back(
        {"cut", concat("The recording is cut off after ", format_duration(last - trace.origin),
                       is_explained ? ""
                                    : ": it is still being written, the recorder was killed, its "
                                      "disk filled up, or a copy is incomplete",
                       ". Everything before the cut is shown.")});
  }
  if (const std::uint64_t lost = std::max(damage.damaged_chunks, damage.missing_chunks)) {
    warnings.push_back({"damaged", concat("The file is damaged: ", count_of(lost, "chunk"),
                                          " had to be skipped, so some stretches look idle that "
                                          "were not. Copy it again in binary mode if you can.")});
  }
  if (damage.unknown_records > 0) {
    warnings.push_back(
        {"unknown-records", concat("Skipped ", count_of(damage.unknown_records, "record"),
                                   " that only a newer warptrace understands.")});
  }
  if (damage.untimed_host_events > 0) {
    warnings.push_back(
        {"untimed", concat("Left out ", count_of(damage.untimed_host_events, "host event"),
                           " with impossible times.")});
  }
}

void check_processes(const Trace& trace, Warnings& warnings) {
  std::vector<std::string> pids;
  bool lost_more = false;
  for (const Process& process : trace.processes) {
    if (process.ended || process.runs_on || process.identity.role == Role::kRecorder) continue;
    pids.push_back(concat(process.identity.pid,
                          process.last_time == -kForever
                              ? ""
                              : concat(" (last saved event at ",
                                       format_duration(process.last_time - trace.origin), ")")));
    lost_more |= process.property(property::kEarlyReading) == "off";
  }
  if (lost_more) {
    warnings.push_back({"held-back",
                        "This CUPTI holds records back while any kernel beside them is running, so "
                        "much of the work before the program's sudden end may be missing."});
  }
  // These say why the end is missing, and more of it may be.
  if (pids.empty() || has_warning(warnings, {"cut", "damaged-input", "unfinished-trace"})) return;
  if (has_warning(warnings, {"spool-failed", "left-running"})) {
    warnings.push_back({"unfinished-process",
                        concat("All later work of ", pids.size() == 1 ? "process " : "processes ",
                               brief_list(pids), " is missing.")});
    return;
  }
  const Process* recorder = recorder_of(trace);
  const std::string_view signal =
      recorder != nullptr ? recorder->property(property::kExitSignal) : "";
  warnings.push_back(
      {"unfinished-process",
       concat(pids.size() == 1 ? "Process " : "Processes ", brief_list(pids),
              " ended without a last flush",
              signal.empty() ? concat(" (a kill, a crash or an exec)") : concat(" (", signal, ")"),
              ", so up to the last 250 ms of work may be missing.")});
}

void check_running(const Trace& trace, Warnings& warnings) {
  std::vector<std::string> items;
  for (const Operation& operation : trace.running) {
    if (trace.processes[trace.process_of(operation)].runs_on) continue;
    std::string item =
        concat(brief_label(trace, operation), " (stream ", trace.streams[operation.stream].id);
    if (operation.call != kNone) {
      const Time waited = trace.processes[trace.process_of(operation)].last_time -
                          trace.calls[operation.call].start;
      item += concat(", at least ", format_duration(waited), " after its launch");
    }
    items.push_back(item + ")");
  }
  if (items.empty()) return;
  warnings.push_back({"still-running", concat("Still running or queued at the last save, at most "
                                              "250 ms before the end, and therefore excluded: ",
                                              brief_list(items), ".")});
}

void check_faults(const Trace& trace, Warnings& warnings) {
  const Call* call = first_faulted_call(trace);
  if (call == nullptr) return;
  warnings.push_back(
      {"gpu-fault",
       concat("The GPU reported ", fault_name(call->result), ", which ", trace.text(call->name),
              " noticed at ", format_duration(call->end - trace.origin),
              ". The cause is a kernel launched before that; compute-sanitizer finds it.")});
}

void check_untimed(const Trace& trace, Warnings& warnings) {
  if (trace.untimed.empty()) return;
  std::map<Index, std::uint64_t> by_work;
  for (const Operation& operation : trace.untimed) ++by_work[operation.work];
  std::map<std::string, std::uint64_t> by_label;
  for (const auto& [work, count] : by_work) by_label[brief_label(trace, {.work = work})] += count;
  std::vector<std::string> items;
  items.reserve(by_label.size());
  for (const auto& [label, count] : by_label) {
    items.push_back(count == 1 ? label : concat(label, " (", format_count(count), ")"));
  }
  warnings.push_back(
      {"untimed",
       concat("Excluded for lack of valid timestamps: ",
              count_of(trace.untimed.size(), "operation"), ", namely ", brief_list(items),
              ". That happens to work that is unfinished at a GPU fault or at exit; wait for "
              "the GPU before the program ends.")});
}

// In a part of a run, the work of the first and the last launches may lie outside.
void excuse_launches_at_the_edges(const Trace& trace, std::vector<bool>& has_work) {
  const Interval whole = overlap(trace.traced, trace.loaded);
  if (whole == kAllTime) return;
  Time last_launch = trace.operations.empty() && trace.lacks_end() ? -kForever : whole.end;
  // Any stream may have a queue.
  std::vector<Time> last_on_stream(trace.lacks_end() ? trace.streams.size() : 0, kForever);
  for (const Operation& operation : trace.operations) {
    if (operation.call != kNone && trace.lacks_end())
      last_on_stream[operation.stream] = trace.calls[operation.call].start;
  }
  for (const Time last : last_on_stream) last_launch = std::min(last_launch, last);
  for (std::size_t call = 0; call < has_work.size(); ++call) {
    if (!Interval{whole.start, std::min(last_launch, whole.end)}.holds(trace.calls[call].start))
      has_work[call] = true;
  }
}

// Also looks for kernels that seem to start before their launch.
void check_launches(const Trace& trace, Warnings& warnings) {
  std::vector<bool> has_work(trace.calls.size());
  Time skew = 0;
  for (const SharedRows<Operation>* table : {&trace.operations, &trace.untimed, &trace.running}) {
    for (const Operation& operation : *table) {
      if (operation.call == kNone) continue;
      has_work[operation.call] = true;
      if (table != &trace.operations) continue;
      skew = std::max(skew, trace.calls[operation.call].start - operation.start);
    }
  }
  if (skew > kMillisecond) {
    warnings.push_back(
        {"clock-skew", concat("GPU work seems to start up to ", format_duration(skew),
                              " before its launch: the GPU's clock was matched to the "
                              "host's no better than that. Durations are not affected.")});
  }

  // An excerpt leaves kernels out on purpose.
  if (trace.is_excerpt || has_warning(warnings, {"dropped-records"})) return;
  excuse_launches_at_the_edges(trace, has_work);
  if (std::optional<std::string> missing = describe_missing_work(trace, has_work))
    warnings.push_back({"no-kernel-records", *std::move(missing)});
}

// Joined files keep the doubt that their clocks came with.
void check_hosts(const Trace& trace, Warnings& warnings) {
  std::set<StringId> hosts;
  std::set<std::int32_t> ranks_without_host;
  for (const Process& process : trace.processes) {
    if (process.identity.host != 0) {
      hosts.insert(process.identity.host);
    } else if (wall_start(process.identity)) {
      ranks_without_host.insert(process.identity.rank);
    }
  }
  if (hosts.size() + ranks_without_host.size() < 2 || !wall_start(trace)) return;
  warnings.push_back(
      {"clocks", concat("Its ", ranks_without_host.empty() ? format_count(hosts.size()) : "unnamed",
                        " hosts are lined up by wall clock. ", kWallClockCaveat)});
}

void check_window(const Trace& trace, Warnings& warnings) {
  const Process* recorder = recorder_of(trace);
  if (recorder == nullptr || recorder->property(property::kWindow).empty() ||
      !trace.operations.empty() || !warnings.empty() || trace.loaded != kAllTime) {
    return;
  }
  warnings.push_back({"empty-window", concat("No GPU work was launched within ",
                                             recorder->property(property::kWindow),
                                             ". Record once without that to see when the work "
                                             "happens and what its ranges are called.")});
}

}  // namespace

std::vector<Warning> find_warnings(const Trace& trace) {
  Warnings warnings;
  for (const Notice& notice : trace.notices) {
    warnings.push_back(
        {std::string(trace.text(notice.id)), replace_all(std::string(trace.text(notice.message)),
                                                         "{count}", format_count(notice.count))});
  }
  for (const auto check : {check_file, check_processes, check_running, check_faults, check_untimed,
                           check_launches, check_window, check_hosts}) {
    check(trace, warnings);
  }
  return warnings;
}

void add_notices(Trace& trace, const std::vector<Warning>& warnings) {
  std::vector<std::string> strings(trace.strings.begin(), trace.strings.end());
  std::vector<Notice> notices(trace.notices.begin(), trace.notices.end());
  for (const Warning& warning : warnings) {
    const auto id = static_cast<StringId>(strings.size());
    notices.push_back({.id = id, .message = id + 1});
    strings.insert(strings.end(), {warning.id, warning.message});
  }
  trace.strings = SharedRows<std::string>(std::move(strings));
  trace.notices = SharedRows<Notice>(std::move(notices));
}

bool has_doubtful_data(const std::vector<Warning>& warnings) {
  return has_warning(
      warnings,
      {"cut", "damaged", "damaged-input", "export-limit", "held-back", "dropped-records",
       "spool-failed", "collector-error", "cupti-error", "unknown-records", "no-kernel-records",
       "untimed", "impossible-times", "impossible-values", "clock-skew", "merged-processes"});
}

bool is_complete(const Trace& trace) {
  return !trace.damage.cut && trace.damage.damaged_chunks == 0 &&
         trace.damage.missing_chunks == 0 &&
         std::ranges::all_of(trace.processes, [](const Process& process) {
           return process.ended || process.runs_on;
         });
}

}  // namespace warptrace
