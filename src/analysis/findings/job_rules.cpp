#include "analysis/findings/job_rules.h"

#include <algorithm>

#include "base/units.h"

namespace warptrace {

JobContext::JobContext(const Job& its_job, const StepSummary* steps)
    : job(its_job), lateness(job), replay(job), whole_(length()) {
  if (steps != nullptr) {
    whole_ = steps->length();
    steps_ = steps->count;
    return;
  }
  for (const RankOutline& rank : job.ranks()) {
    if (steps_ > 0 || (rank.steps == 0 && !rank.is_trimmed)) continue;
    whole_ = duration(rank.judged);
    steps_ = rank.steps;
  }
}

std::string JobContext::how_long(Time time) const {
  return steps_ < 2 ? format_duration(in_all(time))
                    : format_duration(in_all(time) / static_cast<Time>(steps_)) + " a step";
}

double JobContext::step_count() const {
  return steps_ == 0 || whole_ <= 0 ? 1
                                    : static_cast<double>(steps_) * static_cast<double>(length()) /
                                          static_cast<double>(whole_);
}

void JobContext::set_saving(Finding& finding, Time saving) const {
  finding.saving = in_all(saving);
  if (steps_ > 0) finding.step_saving = in_all(saving) / static_cast<Time>(steps_);
}

Time saving_of_rank(const Job& job, Index rank, std::string_view id) {
  const Finding* own = job.ranks()[rank].finding(id);
  return own == nullptr ? 0 : job.in_window(rank, own->saving.value_or(0));
}

Time median_saving_of_others(const Job& job, const std::vector<Index>& ranks, std::string_view id) {
  std::vector<bool> is_excluded(job.ranks().size());
  for (const Index rank : ranks) is_excluded[rank] = true;
  std::vector<Time> savings;
  for (const Index rank : job.judged_ranks()) {
    if (!is_excluded[rank]) savings.push_back(saving_of_rank(job, rank, id));
  }
  return savings.empty() ? 0 : percentiles_of(savings).median;
}

void price_for_job(const JobContext& context, const std::vector<Index>& late_ranks,
                   std::vector<Finding>& findings) {
  const Job& job = context.job;
  if (!job.is_matched() || job.judged_ranks().size() < 2) return;
  // A late rank gains as much as the others, and the rest is its lateness.
  const auto reprice = [&](Finding& finding) {
    std::vector<Time> savings(job.ranks().size());
    for (const Index rank : job.judged_ranks())
      savings[rank] = saving_of_rank(job, rank, finding.id);
    if (std::ranges::max(savings) == 0) return true;
    for (const Index rank : late_ranks) savings[rank] = 0;
    const auto costliest = static_cast<Index>(std::ranges::max_element(savings) - savings.begin());
    const Time most = savings[costliest];
    const Time usual = median_saving_of_others(job, late_ranks, finding.id);
    for (const Index rank : late_ranks) savings[rank] = usual;
    const Time gain = context.replay.saving(context.lateness.saving_own_time(savings));
    if (!context.matters(gain) || most == 0) return false;
    const RankOutline& outline = job.ranks()[costliest];
    if (finding.evidence.rank != outline.origin.rank) finding = *outline.finding(finding.id);
    context.set_saving(finding, std::min(gain, most));
    return true;
  };
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    if (reprice(finding)) kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace warptrace
