#pragma once

#include "analysis/report.h"

namespace warptrace {

// Adds to a report what takes all ranks together to tell. It needs the report's findings, loop and
// failure, and in Report::ranks_alone the outlines and standings.
void judge_job(Report& report);

}  // namespace warptrace
