// Totals by name over all devices and processes, each list with the longest total first.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/range_attribution.h"
#include "analysis/selection.h"
#include "trace/trace.h"

namespace warptrace {

// Sixteen for each doubling, the same for all kernels, so that histograms add up.
std::size_t duration_bin(Time duration);

struct KernelTotal {
  std::string name;
  std::string full_name;
  std::string symbol;  // as the trace has it
  std::uint64_t count = 0;
  Time total = 0;
  Time shortest = 0;
  Time median = 0;  // percentiles are by nearest rank, so they are times that occurred
  Time p99 = 0;
  Time longest = 0;
  std::vector<std::uint64_t> histogram;  // from the shortest one's bin to the longest one's
  std::optional<Time> critical;          // the part of the total that is on the critical path
  bool has_percentiles = true;           // those of several files do not add up
  Work shape;                            // of the launches that took the most time
};

struct CopyTotal {
  std::string direction;
  std::string host_memory;  // as host_memory_of()
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Time total = 0;

  std::optional<double> bytes_per_second() const;
};

struct CallTotal {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t failed = 0;
  Time total = 0;
  Time longest = 0;
};

struct RangeTotal {
  std::string name;
  std::uint64_t count = 0;
  Time host_time = 0;
  std::uint64_t kernels = 0;
  std::optional<Time> gpu_time;  // unknown if the trace has no calls to tie work to ranges
  std::uint64_t processes = 0;   // that have it
  std::uint64_t open = 0;        // of the count, those that were never closed
  bool is_operator = false;
};

std::vector<KernelTotal> total_kernels(const Trace& trace);
std::vector<CopyTotal> total_copies(const Trace& trace);
std::vector<CallTotal> total_calls(const Trace& trace, const HostScope& scope);
std::vector<RangeTotal> total_ranges(const Trace& trace, const HostScope& scope,
                                     RangeAttribution& attribution);

}  // namespace warptrace
