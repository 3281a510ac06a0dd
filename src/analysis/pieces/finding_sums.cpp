#include "analysis/pieces/finding_sums.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace warptrace {

void FindingSums::add(const Findings& findings, Interval span, std::uint64_t steps_before) {
  ++pieces_;
  // A leak counts if it goes on to the end, and is foreseen from there.
  std::erase_if(sums_, [](const auto& sum) { return sum.second.costliest.leaked_per_step > 0; });
  for (const Finding& finding : findings.list) {
    const auto [entry, is_new] = sums_.try_emplace(finding.id);
    Sum& sum = entry->second;
    const auto cost = [](const Finding& one) { return std::pair(one.saving, one.evidence.total); };
    if (is_new || cost(finding) > cost(sum.costliest)) {
      sum.costliest = finding;
      sum.its_span = span;
      if (finding.full_at_step) sum.costliest.full_at_step = *finding.full_at_step + steps_before;
    }
    accumulate(sum.saving, finding.saving.value_or(0));
    accumulate(sum.count, finding.evidence.count);
    accumulate(sum.total, finding.evidence.total);
  }
  if (findings.model_error) {
    const auto weight = static_cast<double>(std::max<Time>(duration(span), 1));
    weighted_error_ += weight * *findings.model_error;
    weight_ += weight;
  }
  if (!findings.rest) return;
  if (rest_) {
    accumulate(rest_->length, findings.rest->length);
  } else {
    rest_ = findings.rest;
  }
}

Findings FindingSums::result(Time length, std::uint64_t steps) const {
  Findings findings{.rest = rest_};
  if (weight_ > 0) findings.model_error = weighted_error_ / weight_;
  for (const auto& [id, sum] : sums_) {
    Finding finding = sum.costliest;
    const bool is_priced = finding.saving.value_or(0) > 0;
    if (pieces_ > 1 && finding.leaked_per_step == 0 &&
        !is_worth_reporting(is_priced ? sum.saving : sum.total, length))
      continue;
    if (is_priced) finding.saving = sum.saving;
    if (is_priced && steps > 0) finding.step_saving = sum.saving / static_cast<Time>(steps);
    finding.evidence.count = sum.count;
    finding.evidence.total = sum.total;
    if (pieces_ > 1) {
      finding.message +=
          concat(" These figures are of the ", steps > 0 ? "steps" : "time", " from ",
                 format_duration(sum.its_span.start), " to ", format_duration(sum.its_span.end),
                 is_priced ? "; the saving is that of the whole run." : ".");
    }
    findings.list.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace warptrace
