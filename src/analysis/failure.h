#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/memory/shortage.h"
#include "analysis/trace_view.h"

namespace warptrace {

constexpr std::string_view kGpuFault = "gpu-fault";
constexpr std::string_view kHungHost = "host-hang";
constexpr std::string_view kCollectiveHang = "collective-hang";

// A rank that a collective waits for.
struct AbsentRank {
  std::optional<std::int32_t> rank;
  std::string_view reason;  // docs/ranks.md lists them
  std::vector<LineShare> where;
};

struct HungCollective {
  std::string name;
  std::uint64_t bytes = 0;  // these are 0 if unknown
  std::uint64_t communicator = 0;
  std::uint64_t sequence = 0;
  std::vector<std::int32_t> waiting_ranks;
  std::vector<LineShare> where;  // they called it
  std::vector<AbsentRank> absent;
};

// How a run went wrong, which matters more than how fast it was. docs/report.md lists the ids.
struct RunFailure {
  std::string_view id;
  std::string message;
  std::string fix;
  std::optional<std::int32_t> rank;
  std::vector<LineShare> where;
  std::optional<MemoryShortage> memory;  // if a GPU's has run out
  std::optional<HungCollective> collective;
  std::optional<Interval> span;  // from the trace's origin; an instant unless it is a hang
  std::string file;              // if the report covers several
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
