#pragma once

#include <string>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Something that was dropped, cut, guessed or unsupported. docs/report.md lists the ids.
struct Warning {
  std::string id;
  std::string message;
};

// Both need the whole trace, before any selection.
std::vector<Warning> find_warnings(const Trace& trace);
bool is_complete(const Trace& trace);

}  // namespace warptrace
