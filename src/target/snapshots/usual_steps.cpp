#include "target/snapshots/usual_steps.h"

#include <algorithm>
#include <numeric>

#include "analysis/stacks/rest_summary.h"
#include "trace/indexed/indexed_recording.h"
#include "trace/partition.h"
#include "trace/trace_builder.h"

namespace warptrace {
namespace {

decltype(UsualStep::kernels) kernel_names(const Trace& trace,
                                          std::span<const Operation> operations) {
  std::vector<bool> is_seen(trace.strings.size());
  decltype(UsualStep::kernels) names;
  for (const Operation& operation : operations) {
    const StringId name = trace.work_of(operation).name;
    if (!is_seen[name]) names.emplace(trace.text(name));
    is_seen[name] = true;
  }
  return names;
}

}  // namespace

Lesson find_usual_steps(const RecordingFile& file, Time since, std::uint64_t bytes, Time least) {
  constexpr std::size_t kFewestSteps = 4;
  IndexedRecording recording(File(file.path(), File::Mode::kRead), file.offset_of_last(bytes));
  const Interval window{std::max(since, recording.start_of_last(bytes)), kForever};
  const bool was_cut_short = window.start > since;
  TraceBuilder builder;
  recording.read(window, builder);
  const Trace trace = std::move(builder).finish(window);

  std::vector<Index> processes(trace.processes.size());
  std::iota(processes.begin(), processes.end(), 0);
  // With the recorder's, two sources are one process, whose rows need no copy.
  std::optional<Partition> by_process;
  if (processes.size() > (recorder_of(trace) != nullptr ? 2U : 1U))
    by_process.emplace(trace, processes, processes.size());
  std::map<SourceId, UsualStep> usual;
  for (const Index process : processes) {
    if (trace.processes[process].ended || trace.processes[process].identity.role == Role::kRecorder)
      continue;
    const TraceView view(by_process ? by_process->part(process) : trace);
    const Steps& steps = view.steps();
    // A window that the budget has narrowed may be short, and still hold thousands of steps.
    const Time needed = std::min(least, (trace.processes[process].last_time - window.start) / 2);
    if (steps.count() < kFewestSteps || duration(steps.time()) < (was_cut_short ? needed : least))
      continue;
    const std::optional<RestSummary> rest = summarize_rests(view);
    const auto operations = starting_in(view.trace().operations, steps.time());
    // A loop that is fed by a slow loader waits for input too, but as regularly as a clock.
    const bool rests_irregularly = rest && !rest->is_asleep &&
                                   rest->length > duration(steps.time()) / 2 &&
                                   steps.lengths().p99 / 3 > steps.lengths().median;
    usual[trace.processes[process].source] = {
        steps.lengths(), std::max<std::size_t>(operations.size() / steps.count(), 1),
        steps.are_requests() || rests_irregularly, kernel_names(trace, operations)};
  }
  return {std::move(usual), was_cut_short};
}

}  // namespace warptrace
