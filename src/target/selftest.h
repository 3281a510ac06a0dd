#pragma once

#include <functional>
#include <string_view>

namespace warptrace {

// Checks and measures every GPU through the driver alone, reporting line by line. Returns whether
// all checks passed. Throws Error if CUDA does not start.
bool run_selftest(const std::function<void(std::string_view line)>& print);

}  // namespace warptrace
