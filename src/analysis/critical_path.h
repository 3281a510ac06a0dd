#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/derived/blockers.h"
#include "analysis/intervals.h"

namespace warptrace {

enum class PathPart : std::uint8_t {
  kKernels,
  kCopies,
  kHost,
  kCalls,
  kGpuScheduling,
  kUnexplained,
};

constexpr std::array<std::string_view, 6> kPathPartNames = {"kernels", "copies",         "host",
                                                            "calls",   "gpu-scheduling", "unknown"};

// The chain of waits that leads back from the last operation's end to the first one's start. Only
// what is on it makes the run shorter by being faster.
struct CriticalPath {
  Time length = 0;
  std::array<Time, kPathPartNames.size()> parts{};  // they add up to the length
  std::array<Time, kPathPartNames.size()> parts_in_steps{};
  std::vector<Time> by_name;  // of kernels, by the trace's strings
};

// The trace must have operations. `steps` is their time, or empty. Only the part of the path in
// `counted` is added up.
CriticalPath find_critical_path(const Trace& trace, const Dependencies& dependencies,
                                const Blockers& blockers, Interval steps = {},
                                Interval counted = kAllTime);

}  // namespace warptrace
