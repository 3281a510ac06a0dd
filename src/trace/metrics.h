// The sampled values of a GPU, in one list that the importers, the exporters and the reports
// follow.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "trace/records.h"

namespace warptrace {

struct Metric {
  std::int32_t Sample::* member;
  std::string_view key;  // in exports and JSON: never rename one
  std::string_view title;
  std::string_view unit;
  bool is_limit = false;  // it describes the GPU, and hardly changes
};

constexpr std::array<Metric, 14> kMetrics = {{
    {&Sample::utilization, "util_pct", "utilisation", "%"},
    {&Sample::memory_used, "mem_used_mib", "memory", "MiB"},
    {&Sample::memory_total, "mem_total_mib", "memory size", "MiB", true},
    {&Sample::temperature, "temp_c", "temperature", "C"},
    {&Sample::power, "power_w", "power", "W"},
    {&Sample::power_limit, "power_limit_w", "power limit", "W", true},
    {&Sample::memory_utilization, "mem_util_pct", "memory busy", "%"},
    {&Sample::sm_activity, "sm_activity_pct", "SM activity", "%"},
    {&Sample::dram_bandwidth, "dram_bandwidth_pct", "DRAM bandwidth", "%"},
    {&Sample::sm_clock, "sm_clock_mhz", "SM clock", "MHz"},
    {&Sample::memory_clock, "mem_clock_mhz", "memory clock", "MHz"},
    {&Sample::pcie_in, "pcie_rx_mb_s", "PCIe in", "MB/s"},
    {&Sample::pcie_out, "pcie_tx_mb_s", "PCIe out", "MB/s"},
    {&Sample::fan, "fan_pct", "fan", "%"},
}};

constexpr std::size_t index_of(std::int32_t Sample::* member) {
  std::size_t index = 0;
  while (kMetrics[index].member != member) ++index;
  return index;
}

// Between a value in its unit and a Sample's thousandths. What does not fit is unknown.
std::int32_t to_thousandths(double value);
inline std::optional<double> from_thousandths(std::int64_t value) {
  return value < 0 ? std::nullopt : std::optional(static_cast<double>(value) / 1000);
}

// Those of NVML's clock event reasons that slow a working GPU against its user's wish.
struct ThrottleReason {
  std::int32_t bit;
  std::string_view key;
};

constexpr std::array<ThrottleReason, 6> kThrottleReasons = {{{0x4, "power-cap"},
                                                             {0x8, "hardware-slowdown"},
                                                             {0x10, "sync-boost"},
                                                             {0x20, "thermal"},
                                                             {0x40, "hardware-thermal"},
                                                             {0x80, "power-brake"}}};

inline bool is_throttled(const Sample& sample) {
  return sample.clock_events > 0 && (sample.clock_events & 0xFC) != 0;
}

// "power-cap+thermal", "none", or "" if it is not known.
std::string throttle_words(const Sample& sample);

}  // namespace warptrace
