#include "analysis/findings/findings.h"

#include "analysis/findings/case.h"

namespace warptrace {

std::vector<Finding> find_causes(const Trace& trace, const Dependencies& dependencies,
                                 const std::vector<DeviceSummary>& devices,
                                 RangeAttribution& attribution) {
  const Case facts(trace, dependencies, devices, attribution);
  std::vector<Finding> findings;
  // Without calls there is no telling what waited for what.
  if (trace.calls.empty() || duration(facts.run()) <= 0) return findings;
  const auto apply = [&](auto... rules) {
    for (const auto rule : {rules...}) {
      if (std::optional<Finding> finding = rule(facts)) findings.push_back(*std::move(finding));
    }
  };
  apply(same_stream, host_sync, default_stream, event_wait, gpu_full);
  // Otherwise we have just said why nothing ran beside the small grid.
  if (findings.empty()) apply(small_grid);
  apply(pageable_copy, no_copy_overlap, small_copies, page_migration, launch_bound, host_gaps,
        alloc_in_loop, lazy_loading, low_occupancy, exposed_communication);
  return findings;
}

}  // namespace warptrace
