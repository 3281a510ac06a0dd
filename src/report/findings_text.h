#pragma once

#include <cstddef>

#include "analysis/report.h"
#include "report/page.h"

namespace warptrace {

// The first `most` findings with their fixes, or the verdict that there are none.
void write_findings(Page& page, const Report& report, std::size_t most);

}  // namespace warptrace
