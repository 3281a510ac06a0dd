#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {

std::optional<Finding> lazy_loading(const Case& facts) {
  const Trace& trace = facts.trace;
  if (!facts.matters(facts.idle(IdleCause::kModuleLoading))) return std::nullopt;

  std::vector<std::vector<Interval>> loads(trace.threads.size());
  Evidence evidence;
  for (const Overhead& overhead : trace.overheads) {
    const bool loads_code =
        overhead.kind == OverheadKind::kModuleLoading || overhead.kind == OverheadKind::kCompiling;
    if (!loads_code || overhead.start < facts.run().start) continue;
    loads[overhead.thread].push_back({overhead.start, overhead.end});
    evidence.add({overhead.start, overhead.end}, nullptr);
  }
  const auto is_load = [&](const Call& call) {
    return facts.kind_of(call) == CallKind::kModuleLoad;
  };
  for (const Call& call : trace.calls) {
    if (is_load(call) && facts.is_in_run(call)) evidence.add({call.start, call.end}, nullptr);
  }

  const auto without_loading = [&](Index index) -> std::optional<Time> {
    const Call& call = trace.calls[index];
    if (is_load(call)) return 0;
    const std::vector<Interval>& own = loads[call.thread];
    Coverage loading;
    for (auto load = std::ranges::lower_bound(own, call.start, {}, &Interval::start);
         load != own.end() && load->start < call.end; ++load) {
      loading.add(load->start, std::min(load->end, call.end));
    }
    return loading.total() == 0 ? std::nullopt : std::optional(duration(call) - loading.total());
  };
  if (evidence.count == 0) return std::nullopt;
  return facts.price(
      {.call_time = without_loading}, evidence,
      {.id = "lazy-loading",
       .message = concat(
           "The GPU waited while kernels were loaded or compiled at their first use, for up to ",
           format_duration(duration(evidence.worst))),
       .fix = "It happens once: warm up before the part that matters, or set "
              "CUDA_MODULE_LOADING=EAGER to move it to start-up."});
}

}  // namespace warptrace
