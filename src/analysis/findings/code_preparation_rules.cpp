// The findings about compiling and autotuning outside the steps. Nothing else goes on meanwhile, so
// they need no replay.
#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

std::optional<Finding> report_preparation(const RuleContext& context, Time PreparationTimes::* part,
                                          Finding finding) {
  const CodePreparation& preparation = context.view.code_preparation();
  Instances instances(context);
  for (const Interval stretch : preparation.all().parts()) {
    const Interval own{std::max(stretch.start, context.judged().start),
                       std::min(stretch.end, context.judged().end)};
    const Time time = duration(own) > 0 ? preparation.times_in(own).*part : 0;
    if (time > 0) instances.add({own.start, own.start + time}, nullptr);
  }
  if (!context.matters(instances.total)) return std::nullopt;
  finding.saving = instances.total;
  finding.message = replace_all(finding.message, "{time}", format_duration(instances.total));
  return context.with_evidence(instances, std::move(finding));
}

}  // namespace

std::optional<Finding> compiling(const RuleContext& context) {
  return report_preparation(
      context, &PreparationTimes::compiling,
      {.message = context.view.host_samples().empty()
                      ? "The host worked for {time} just before it loaded generated kernels, as a "
                        "compiler does"
                      : "The host compiled for {time}",
       .fix = context.fix(Remedy::kCacheCompiledCode)});
}

std::optional<Finding> autotuning(const RuleContext& context) {
  return report_preparation(
      context, &PreparationTimes::autotuning,
      {.message = "For {time} the program timed kernels one by one, as an autotuner does",
       .fix = context.fix(Remedy::kTuneLess)});
}

}  // namespace warptrace
