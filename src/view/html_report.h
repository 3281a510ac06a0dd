#pragma once

#include <cstddef>
#include <string>

#include "analysis/diff.h"
#include "loader/memory_limit.h"
#include "view/scene.h"

namespace warptrace {

struct HtmlLimits {
  std::size_t slices = 400'000;  // with more, most of the timeline is coarser
  std::size_t bytes = 19'000'000;
  std::size_t plot_steps = 500'000;  // with more, plots are coarser while slices stay exact

  // The same, or as much less as it takes to make the page within that limit.
  HtmlLimits within(const MemoryLimit& limit) const;
};

// One file with the report and the timeline.
std::string html_report(const ShownRun& run, const Report& report, HtmlLimits limits = {});

// The same for two runs, which share the limits, with what changed.
std::string html_comparison(const ShownRun& before, const Report& report_before,
                            const ShownRun& after, const Report& report_after, const Diff& diff,
                            HtmlLimits limits);

}  // namespace warptrace
