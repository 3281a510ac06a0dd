// The rules that judge a job's ranks together, from their outlines.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/collectives/lateness.h"
#include "analysis/loop_summary.h"

namespace warptrace {

constexpr std::string_view kStraggler = "straggler";
constexpr std::string_view kExposedCommunication = "exposed-communication";

// What those rules work with. Its times are those within the job's window.
class JobContext {
 public:
  // With the report's steps, totals are for those. Otherwise they are for the first rank's.
  JobContext(const Job& its_job, const StepSummary* steps);

  const Job& job;
  const Lateness lateness;
  const JobReplay replay;

  Time length() const { return duration(job.window()); }
  bool matters(Time time) const { return time > 0 && is_worth_reporting(time, length()); }
  // For the whole run.
  Time in_all(Time time) const { return share_of(time, whole_, length()); }
  std::string how_long(Time time) const;  // "1.20 ms a step", or without steps the total
  double step_count() const;              // in the window; 1 without steps
  void set_saving(Finding& finding, Time saving) const;

 private:
  Time whole_ = 0;
  std::uint64_t steps_ = 0;
};

struct Straggler {
  Finding finding;
  std::vector<Index> ranks;  // the late ones, the latest first; none if they take turns
};

std::optional<Straggler> straggler(const JobContext& context);
std::optional<Finding> exposed_communication(const JobContext& context);

// Each rank's findings were priced as if the others took no time. This leaves of them what the job
// would gain, beyond the straggler's finding.
void price_for_job(const JobContext& context, const std::vector<Index>& late_ranks,
                   std::vector<Finding>& findings);

// Of the finding with that id, in the window; 0 if the rank has none.
Time saving_of_rank(const Job& job, Index rank, std::string_view id);
// Of the judged ranks but those.
Time median_saving_of_others(const Job& job, const std::vector<Index>& ranks, std::string_view id);

}  // namespace warptrace
