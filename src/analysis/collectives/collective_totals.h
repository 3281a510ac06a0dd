#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// A row as those of totals.h: one operation, with the sizes between two powers of two. Each rank's
// part counts.
struct CollectiveTotal {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  // 0 if unknown
  Time total = 0;
  double bus_bytes = 0;  // 0 if unknown
  Time bus_time = 0;     // the part of the total that those are known for
  std::uint32_t size_class = 0;
  // The part of the total before the last rank had come. Nothing unless ranks could be matched.
  std::optional<Time> waiting;

  static std::vector<CollectiveTotal> of(const TraceView& view);
  static std::string key_of(std::string_view name, std::uint32_t size_class);
  static std::uint32_t class_of_size(std::uint64_t bytes);
  std::string key() const { return key_of(name, size_class); }
  Time weight() const { return total; }
  void add(const CollectiveTotal& more);

  // As nccl-tests reckons it, so that it can be held against the links' speed. Where the waiting is
  // unknown it is a lower bound.
  std::optional<double> bus_bytes_per_second() const;
};

}  // namespace warptrace
