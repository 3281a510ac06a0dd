#pragma once

#include "analysis/report.h"

namespace warptrace {

// Adds to a report what takes all ranks together to tell. It needs the report's findings, loop and
// failure.
void judge_job(std::vector<RankOutline> outlines, std::vector<RankStanding> standings,
               Report& report);

}  // namespace warptrace
