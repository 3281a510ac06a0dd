#include "analysis/missing_work.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "trace/call_kind.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

struct LaunchKind {
  CallKind call;
  std::string_view noun;
  std::string_view plural;
  // Profilers miss a launch now and then, and one that failed has no work.
  std::uint64_t excuses_one_in;
};

// Copies of nothing, and between two places on the host, leave no record either.
constexpr std::array<LaunchKind, 3> kLaunchKinds = {
    {{CallKind::kKernelLaunch, "kernel launch", "kernel launches", 100},
     {CallKind::kGraphLaunch, "graph launch", "graph launches", 100},
     {CallKind::kCopy, "copy call", "copy calls", 2}}};

// The launches of one process, of one of those kinds.
struct Launches {
  std::uint64_t all = 0;
  std::uint64_t lost = 0;    // they left no record, and must have run before the capture ended
  std::uint64_t queued = 0;  // they left none, but may not have run yet
};

struct ProcessLaunches {
  std::array<Launches, kLaunchKinds.size()> by_kind;
  int open_captures = 0;
  bool has_ended_capture = false;
  int waits_since_queued = 0;
  Index surely_run = 0;  // the calls before this one
  bool has_unfinished_work = false;

  std::uint64_t& missing_count(Launches& launches, Index call) const {
    return call < surely_run ? launches.lost : launches.queued;
  }

  void end_capture() {
    // The first may have begun before the trace did, and then took the launches so far.
    if (open_captures == 0 && !has_ended_capture) by_kind = {};
    has_ended_capture = true;
    open_captures = std::max(open_captures - 1, 0);
  }

  // A program that keeps waiting for the GPU has no long queue, whichever streams it waits for.
  void note_wait(std::string_view name) {
    constexpr int kWaitsThatDrain = 3;
    if (std::ranges::none_of(by_kind, [](const Launches& each) { return each.queued > 0; })) return;
    if (++waits_since_queued < kWaitsThatDrain &&
        wait_kind_of_call(name) != WaitKind::kHostForDevice)
      return;
    for (Launches& launches : by_kind) launches.lost += std::exchange(launches.queued, 0);
    waits_since_queued = 0;
  }
};

// A launch is not still queued if each of the main streams has run something that came after it.
void find_progress(const Trace& trace, std::vector<ProcessLaunches>& processes) {
  std::vector<std::uint64_t> counts(trace.streams.size());
  std::vector<Index> last_calls(trace.streams.size());
  for (const Operation& operation : trace.operations) {
    if (operation.call == kNone) continue;
    ++counts[operation.stream];
    last_calls[operation.stream] = std::max(last_calls[operation.stream], operation.call);
  }
  std::vector<std::uint64_t> most(processes.size());
  for (Index stream = 0; stream < counts.size(); ++stream) {
    const Index process = trace.streams[stream].process;
    most[process] = std::max(most[process], counts[stream]);
    if (counts[stream] > 0) processes[process].surely_run = kNone;
  }
  for (Index stream = 0; stream < counts.size(); ++stream) {
    const Index process = trace.streams[stream].process;
    if (counts[stream] > most[process] / 10)
      processes[process].surely_run = std::min(processes[process].surely_run, last_calls[stream]);
  }
  for (const Operation& operation : trace.running)
    processes[trace.process_of(operation)].has_unfinished_work = true;
}

// The runtime launches through the driver. Where both calls are listed, only one has the work.
bool is_nested_launch(const Trace& trace, Index outer, Index inner) {
  return outer != kNone && trace.calls[inner].end <= trace.calls[outer].end &&
         (trace.calls[inner].name != trace.calls[outer].name ||
          trace.calls[inner].correlation == trace.calls[outer].correlation);
}

// A prefetch has no operation of its own.
std::vector<CallKind> kinds_without_prefetches(const Trace& trace) {
  std::vector<CallKind> kinds = classify_calls(trace.strings);
  for (std::size_t name = 0; name < kinds.size(); ++name) {
    if (kinds[name] == CallKind::kCopy && contains(trace.strings[name], "Prefetch"))
      kinds[name] = CallKind::kOther;
  }
  return kinds;
}

std::vector<ProcessLaunches> count_launches(const Trace& trace, const std::vector<bool>& has_work) {
  std::vector<ProcessLaunches> processes(trace.processes.size());
  find_progress(trace, processes);
  const std::vector<CallKind> kinds = kinds_without_prefetches(trace);
  std::vector<Index> last_launch(trace.threads.size(), kNone);
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    const CallKind kind = kinds[call.name];
    ProcessLaunches& process = processes[trace.process_of(call)];
    if (kind == CallKind::kEndCapture) process.end_capture();
    if (call.result != 0) continue;
    if (kind == CallKind::kBeginCapture) ++process.open_captures;
    if (kind == CallKind::kWait) process.note_wait(trace.text(call.name));
    // A captured launch runs nothing.
    const auto* launch_kind = std::ranges::find(kLaunchKinds, kind, &LaunchKind::call);
    if (launch_kind == kLaunchKinds.end() || process.open_captures > 0) continue;
    const Index outer = last_launch[call.thread];
    const bool is_inner = is_nested_launch(trace, outer, index);
    Launches& launches =
        process.by_kind[static_cast<std::size_t>(launch_kind - kLaunchKinds.begin())];
    if (is_inner) {
      std::uint64_t& missing = process.missing_count(launches, outer);
      if (has_work[index] && !has_work[outer] && missing > 0) --missing;
      continue;
    }
    last_launch[call.thread] = index;
    ++launches.all;
    if (!has_work[index]) ++process.missing_count(launches, index);
  }
  return processes;
}

bool is_worth_a_warning(const Launches& launches, const LaunchKind& kind, const Process& process,
                        bool is_windowed) {
  const bool is_imported = !process.property(property::kImportedFrom).empty();
  // Other warnings say why the end of these is missing.
  if (!process.ended) return false;
  const std::uint64_t excused = std::max<std::uint64_t>(launches.all / kind.excuses_one_in, 1);
  if (!is_windowed && launches.lost > excused) return true;
  const std::uint64_t longest_queue =
      std::max<std::uint64_t>(is_imported ? launches.all / 4 : 0, 100);
  return kind.call != CallKind::kCopy && launches.lost + launches.queued >= longest_queue;
}

}  // namespace

// Each process on its own, so that one silent rank does not hide among the others.
std::optional<std::string> describe_missing_work(const Trace& trace,
                                                 const std::vector<bool>& has_work) {
  const std::vector<ProcessLaunches> processes = count_launches(trace, has_work);
  const bool is_windowed = std::ranges::any_of(trace.processes, [](const Process& process) {
    return !process.property(property::kWindow).empty();
  });
  std::array<Launches, kLaunchKinds.size()> sums;
  bool is_imported = false;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    const Process& process = trace.processes[index];
    const bool is_foreign = !process.property(property::kImportedFrom).empty();
    const auto& [kernels, graphs, copies] = processes[index].by_kind;
    // Behind an unfinished operation, a dead process's launches are simply still queued.
    const bool is_silent = kernels.lost + kernels.queued == kernels.all &&
                           graphs.lost + graphs.queued == graphs.all &&
                           !processes[index].has_unfinished_work && (process.ended || !is_foreign);
    for (std::size_t kind = 0; kind < sums.size(); ++kind) {
      const Launches& launches = processes[index].by_kind[kind];
      const bool all_are_lost = is_silent && kLaunchKinds[kind].call != CallKind::kCopy;
      if (launches.all == 0 || (!all_are_lost && !is_worth_a_warning(launches, kLaunchKinds[kind],
                                                                     process, is_windowed)))
        continue;
      sums[kind].all += launches.all;
      sums[kind].lost += launches.lost + launches.queued;
      is_imported = is_foreign;
    }
  }

  std::vector<std::string> parts;
  for (std::size_t kind = 0; kind < sums.size(); ++kind) {
    if (sums[kind].lost == 0) continue;
    parts.push_back(
        concat(format_count(sums[kind].lost), " of ",
               count_of(sums[kind].all, kLaunchKinds[kind].noun, kLaunchKinds[kind].plural)));
  }
  if (parts.empty()) return std::nullopt;
  const char* fix =
      "The usual cause is a CUPTI that does not know the GPU, or WSL2 with an old "
      "driver: update both, or choose with --cupti.";
  if (is_imported) {
    fix =
        "Its profiler was not tracing them, or ran out of buffers. Profile fewer steps with the "
        "tracing of all GPU work switched on, or use warptrace record.";
  }
  return concat(
      join(parts, " and "),
      " left no record on the GPU, so the GPU did more than is shown, and seems idle when it "
      "was not. ",
      fix);
}

}  // namespace warptrace
