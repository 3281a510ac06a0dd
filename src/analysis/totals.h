// Totals by name over all devices and processes, each list with the longest total first.
//
// A kind of row says how the rows of several files add up: add() joins those with the same key(),
// and weight() orders the result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/collectives/collective_totals.h"
#include "analysis/stacks/stack_totals.h"
#include "analysis/trace_view.h"

namespace warptrace {

// Sixteen for each doubling, the same for all kernels, so that histograms add up.
std::size_t duration_bin(Time duration);

struct KernelTotal {
  std::string name;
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
  Time shape_weight = 0;                 // the total in the file that the shape is from
  KernelKind kind;                       // with the class of its first launch
  CounterMeans counters;

  static std::vector<KernelTotal> of(const TraceView& view);
  std::string full_name() const;  // demangled, which is too long to keep for every row
  std::string key() const { return symbol; }
  Time weight() const { return total; }
  void add(const KernelTotal& more);
};

struct ClassTotal {
  std::string name;
  std::uint64_t count = 0;
  Time total = 0;
  Time on_tensor_cores = 0;  // as far as the kernels' names tell

  static std::vector<ClassTotal> of(const TraceView& view);
  std::string key() const { return name; }
  Time weight() const { return total; }
  void add(const ClassTotal& more);
};

struct CopyTotal {
  std::string direction;
  std::string host_memory;  // as host_memory_of()
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Time total = 0;

  static std::vector<CopyTotal> of(const TraceView& view);
  std::string key() const { return direction + '\n' + host_memory; }
  Time weight() const { return total; }
  void add(const CopyTotal& more);
  std::optional<double> bytes_per_second() const;
};

struct CallTotal {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t failed = 0;
  Time total = 0;
  Time longest = 0;

  static std::vector<CallTotal> of(const TraceView& view);
  std::string key() const { return name; }
  Time weight() const { return total; }
  void add(const CallTotal& more);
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
  std::optional<Time> median;  // of the host time; those of several files do not add up
  std::optional<Time> p99;
  std::vector<Interval> slowest;  // a few, the longest first, from their trace's origin

  static std::vector<RangeTotal> of(const TraceView& view);
  std::string key() const { return name; }
  auto weight() const { return std::pair(gpu_time, host_time); }
  void add(const RangeTotal& more);
};

// The report's tables. columns/report_tables.cpp says how each is shown.
template <template <class> class Rows>
struct TotalTables {
  Rows<KernelTotal> kernels;
  Rows<CopyTotal> copies;
  Rows<CallTotal> calls;
  Rows<RangeTotal> ranges;
  Rows<LineTotal> lines;
  Rows<OperatorTotal> operators;
  Rows<ClassTotal> classes;
  Rows<CollectiveTotal> collectives;
};

// Calls visit(that table of each of `sets`...).
constexpr void for_each_total(const auto& visit, auto&... sets) {
  visit(sets.kernels...);
  visit(sets.copies...);
  visit(sets.calls...);
  visit(sets.ranges...);
  visit(sets.lines...);
  visit(sets.operators...);
  visit(sets.classes...);
  visit(sets.collectives...);
}

template <class Row>
using OneByte = char;

static_assert(
    [] {
      TotalTables<OneByte> tables{};
      std::size_t visited = 0;
      for_each_total([&visited](char& is_visited) { visited += is_visited++ == 0 ? 1U : 0U; },
                     tables);
      return visited == sizeof tables;
    }(),
    "each of TotalTables needs a line in for_each_total()");

}  // namespace warptrace
