#pragma once

#include <cstddef>
#include <string>

#include "analysis/report.h"

namespace warptrace {

struct HtmlLimits {
  std::size_t slices = 400'000;  // with more, the timeline is coarser and has no details
  std::size_t bytes = 19'000'000;
  std::size_t plot_steps = 500'000;  // with more, plots are coarser while slices stay exact
};

// One file with the report and the timeline.
std::string html_report(const TraceView& view, const Report& report, const std::string& title,
                        HtmlLimits limits = {});

}  // namespace warptrace
