#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analysis/device_summary.h"
#include "analysis/timeline_parts.h"

namespace warptrace {

// Adds up the summaries of the GPUs over stretches of time that follow each other.
class DeviceSums {
 public:
  explicit DeviceSums(bool is_by_rank = false) : is_by_rank_(is_by_rank) {}

  void add(const std::vector<DeviceSummary>& devices);

  // What lies between the stretches is idle, and their causes have said why.
  std::vector<DeviceSummary> over_all_time() const;
  // What lies between them is left out.
  std::vector<DeviceSummary> over_the_stretches() const;

 private:
  struct StreamSum {
    StreamSummary summary;
    std::vector<TimelinePart> timeline;
  };
  struct Sum {
    DeviceSummary summary;
    Time spans = 0;
    std::vector<TimelinePart> timeline;
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::size_t>, StreamSum> streams;
  };

  static void add_streams(const DeviceSummary& device, Sum& sum);
  std::vector<DeviceSummary> joined(bool keeps_time_between) const;

  bool is_by_rank_;
  std::map<std::pair<Index, std::optional<std::int32_t>>, Sum> sums_;
};

}  // namespace warptrace
