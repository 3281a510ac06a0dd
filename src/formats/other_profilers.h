#pragma once

#include <cstddef>
#include <string_view>

namespace warptrace {

// How much of a file's start tells them.
constexpr std::size_t kOtherProfilerBytes = std::size_t{64} << 10;

// Whether this is the start of some profiler's output that we do not read.
bool is_from_other_profiler(std::string_view start);

// If it is, throws Error with the name of
// the format and the way to a file that we do.
void refuse_other_profiler(std::string_view start);

}  // namespace warptrace
