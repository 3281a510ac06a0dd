#pragma once

#include <string>

#include "analysis/report.h"

namespace warptrace {

// Scripts depend on these keys: add to them, but never rename or remove one.
std::string json_report(const Report& report);

}  // namespace warptrace
