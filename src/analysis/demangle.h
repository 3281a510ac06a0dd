#pragma once

#include <string>
#include <string_view>

namespace warptrace {

// The name itself if it is not a mangled C++ name, or would be longer than 64 KiB in plain. Of a
// name over 1 KiB, at most the beginning is made plain, and the rest follows "..." as it is.
std::string demangle(std::string_view name);

}  // namespace warptrace
