#include "analysis/findings/findings.h"

#include <array>

#include "analysis/findings/case.h"
#include "base/parallel.h"

namespace warptrace {

std::vector<Finding> find_causes(const Trace& trace, const Timeline& timeline,
                                 const std::vector<DeviceSummary>& devices) {
  // Without calls there is no telling what waited for what.
  if (trace.calls.empty()) return {};
  const Case facts(trace, timeline, devices);
  if (duration(facts.run()) <= 0) return {};

  // The first few say why kernels did not overlap, which makes the last one needless.
  constexpr std::size_t kOverlapRules = 5;
  constexpr std::array kRules = {
      same_stream,     host_sync,     default_stream,        event_wait,   gpu_full,  pageable_copy,
      no_copy_overlap, small_copies,  page_migration,        launch_bound, host_gaps, alloc_in_loop,
      lazy_loading,    low_occupancy, exposed_communication, small_grid};
  std::array<std::optional<Finding>, kRules.size()> results;
  std::vector<std::function<void()>> tasks;
  for (std::size_t rule = 0; rule < kRules.size(); ++rule)
    tasks.emplace_back([&, rule] { results[rule] = kRules[rule](facts); });
  run_in_parallel(tasks);

  std::vector<Finding> findings;
  for (std::size_t rule = 0; rule < kRules.size(); ++rule) {
    if (rule == kOverlapRules && !findings.empty()) results.back().reset();
    if (std::optional<Finding>& result = results[rule]) findings.push_back(*std::move(result));
  }
  return findings;
}

}  // namespace warptrace
