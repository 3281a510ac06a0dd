// The hardware counters of a GPU, in one list that the reports, the viewer and the exporters
// follow.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "trace/records.h"

namespace warptrace {

struct Counter {
  std::int32_t CounterSample::* member;
  std::string_view key;  // in exports and JSON: never rename one
  std::string_view title;
  std::string_view unit;

  bool is_share() const { return unit == "%"; }
  std::optional<double> of(const CounterSample& sample) const {
    if (sample.*member < 0) return std::nullopt;
    return sample.*member / (is_share() ? 10.0 : 1.0);
  }
  // What does not fit is unknown.
  void set(CounterSample& sample, double value) const {
    const double stored = value * (is_share() ? 10 : 1) + 0.5;
    sample.*member =
        stored >= 0 && stored < INT32_MAX ? static_cast<std::int32_t>(stored) : kUnknown;
  }
};

constexpr std::array<Counter, 11> kCounters = {{
    {&CounterSample::sm_activity, "sm_activity_pct", "SM activity", "%"},
    {&CounterSample::issue, "issue_pct", "issue rate", "%"},
    {&CounterSample::tensor, "tensor_pct", "tensor pipe", "%"},
    {&CounterSample::fp64, "fp64_pct", "FP64 pipe", "%"},
    {&CounterSample::occupancy, "occupancy_pct", "occupancy", "%"},
    {&CounterSample::dram, "dram_pct", "DRAM bandwidth", "%"},
    {&CounterSample::l2, "l2_pct", "L2 bandwidth", "%"},
    {&CounterSample::pcie_in, "pcie_rx_mb_s", "PCIe in", "MB/s"},
    {&CounterSample::pcie_out, "pcie_tx_mb_s", "PCIe out", "MB/s"},
    {&CounterSample::nvlink_in, "nvlink_rx_mb_s", "NVLink in", "MB/s"},
    {&CounterSample::nvlink_out, "nvlink_tx_mb_s", "NVLink out", "MB/s"},
}};

constexpr std::size_t index_of(std::int32_t CounterSample::* member) {
  std::size_t index = 0;
  while (kCounters[index].member != member) ++index;
  return index;
}

}  // namespace warptrace
