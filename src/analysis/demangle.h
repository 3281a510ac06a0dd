#pragma once

#include <string>
#include <string_view>

namespace warptrace {

// The name itself if it is not a mangled C++ name, or would be longer than 64 KiB in plain.
std::string demangle(std::string_view name);

}  // namespace warptrace
