#include "analysis/stacks/rest_summary.h"

namespace warptrace {

std::optional<RestSummary> summarize_rests(const TraceView& view) {
  const Trace& trace = view.trace();
  if (trace.operations.empty() || view.host_samples().empty()) return std::nullopt;
  const Steps& steps = view.steps();
  const Operation& first = trace.operations[0];
  const Index process = steps.count() > 0 ? steps.process() : trace.process_of(first);
  const Interval span =
      steps.count() > 0
          ? steps.issued()
          : Interval{first.start, trace.operations[trace.operations.size() - 1].start};
  const Time length = view.host_rests().length_in(process, span);
  HostProfile profile;
  view.host_rests().add_to(profile, view.host_samples(), process, span);
  const bool is_asleep =
      profile.time_of(Activity::kSleeping) > profile.time_of(Activity::kAwaitingInput);
  const std::vector<LineShare> places = view.call_sites().places(
      profile.stacks_of(is_asleep ? Activity::kSleeping : Activity::kAwaitingInput));
  if (length == 0 || places.empty()) return std::nullopt;
  return RestSummary{length, is_asleep, places.front()};
}

}  // namespace warptrace
