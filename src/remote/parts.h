#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/platform.h"

namespace warptrace {

// The files on this machine that a target needs.
struct Parts {
  std::string agent;
  std::string collector;
};

// Nothing if this installation has none for the platform.
using FindParts = std::function<std::optional<Parts>(const Platform&)>;

}  // namespace warptrace
