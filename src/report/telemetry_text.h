#pragma once

#include <string>
#include <vector>

#include "analysis/telemetry.h"
#include "report/page.h"
#include "report/wording.h"

namespace warptrace {

// "GPU 0", with what it takes to tell it from all the others.
std::string title_of(const Telemetry& gpu, const std::vector<Telemetry>& all);

Facts describe_telemetry(const Telemetry& gpu);

// A paragraph for each GPU or, for many, a table; and how far to trust it.
void write_telemetry(Page& page, const std::vector<Telemetry>& gpus);

// In a line, for a GPU whose work has a paragraph of its own.
std::string describe_briefly(const Telemetry& gpu);

}  // namespace warptrace
