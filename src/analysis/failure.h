#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/memory/shortage.h"
#include "analysis/trace_view.h"

namespace warptrace {

constexpr std::string_view kGpuFault = "gpu-fault";

// How a run went wrong, which matters more than how fast it was. docs/report.md lists the ids.
struct RunFailure {
  std::string_view id;
  std::string message;
  std::string fix;
  std::optional<std::int32_t> rank;
  std::vector<LineShare> where;
  std::optional<MemoryShortage> memory;  // if a GPU's has run out
};

// A silence is a hang if it is long for a person, and for this program.
constexpr Time kShortestHang = 2 * kSecond;
constexpr Time kStepsInAHang = 20;
Time shortest_hang(const Percentiles& steps);

// `steps` tell how long a silence is usual, and may be null.
std::optional<RunFailure> find_failure(const TraceView& view, const Steps* steps);

// Of two ranks' failures, whether the first is more likely the cause of the second.
bool is_nearer_the_cause(const RunFailure& one, const RunFailure& other);

}  // namespace warptrace
