#pragma once

#include <vector>

#include "analysis/stacks/source_line.h"
#include "report/page.h"

namespace warptrace {

// The first of the places with its source, and those others that have a large part.
void write_places(Page& page, const std::vector<LineShare>& places);

}  // namespace warptrace
