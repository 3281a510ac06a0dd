#pragma once

#include "analysis/report.h"
#include "report/page.h"

namespace warptrace {

// Its message, with the rank that it is about.
std::string describe_failure(const RunFailure& failure);

struct FailurePlace {
  std::string who;  // "ranks 0 and 1", or ""
  std::vector<LineShare> where;
};
// Ranks that stand at one line are named together.
std::vector<FailurePlace> places_of_failure(const RunFailure& failure);

// How the run failed, if it did.
void write_failure(Page& page, const Report& report);

// The steps, the findings and the verdict. `most` is for the main findings, and `most_of_start_up`
// for those of start-up unless that leads.
void write_findings(Page& page, const Report& report, std::size_t most,
                    std::size_t most_of_start_up);

}  // namespace warptrace
