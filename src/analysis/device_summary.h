#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/intervals.h"
#include "analysis/kernels/counter_means.h"
#include "trace/trace.h"

namespace warptrace {

enum class IdleCause : std::uint8_t {
  kHostBusy,
  kLaunch,
  kWaitRoundTrip,
  kAllocation,
  kStaging,
  kModuleLoading,
  kGpuScheduling,
  kProfiler,
  kUnexplained,
};

constexpr std::array<std::string_view, 9> kIdleCauseNames = {
    "host-busy",      "launch",         "wait-round-trip", "allocation", "staging",
    "module-loading", "gpu-scheduling", "profiler",        "unknown"};

constexpr std::size_t kTimelineCells = 60;

struct StreamSummary {
  std::uint32_t id = 0;
  std::uint32_t pid = 0;
  StreamKind kind = StreamKind::kUnspecified;
  std::uint64_t operations = 0;
  Time busy = 0;
  std::vector<float> timeline;  // the busy share of each of kTimelineCells parts of the span
};

// docs/report.md defines the figures.
struct DeviceSummary {
  Index device = 0;              // in the trace
  Index sampled_device = kNone;  // as sampled_device_of()
  DeviceProperties properties;
  std::string name;
  std::string host;
  std::string uuid;
  std::optional<std::int32_t> rank;
  std::string file;  // if the report covers several

  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t memsets = 0;
  std::uint64_t whole_graphs = 0;
  std::uint64_t stream_count = 0;

  Interval span;
  Time unrecorded = 0;  // the part of the span in which tracing was off
  Time busy = 0;
  Time kernel_time = 0;
  Time kernel_sum = 0;
  Time copy_time = 0;
  Time copy_kernel_overlap = 0;
  Time communication = 0;                 // a kernel was talking to other GPUs
  Time hidden_communication = 0;          // and another kernel beside it
  std::vector<Time> time_at_concurrency;  // element n - 1: exactly n kernels were running
  std::array<Time, kIdleCauseNames.size()> idle{};
  std::optional<std::uint64_t> peak_memory;
  CounterMeans counters;

  std::vector<StreamSummary> streams;  // by process and id
  std::vector<float> timeline;

  Time recorded_time() const { return duration(span) - unrecorded; }
  Time idle_time() const { return recorded_time() - busy; }
  Time unhidden_communication() const { return communication - hidden_communication; }
  Time concurrent_kernel_time() const {
    return time_at_concurrency.empty() ? 0 : kernel_time - time_at_concurrency.front();
  }
};

// By host and number.
void sort_devices(std::vector<DeviceSummary>& devices);

// One for each device that has operations, in that order. Each one's span is that of
// its operations, and at least `least_span`.
std::vector<DeviceSummary> summarize_devices(const Trace& trace, Interval least_span = kNoTime);

// For a piece of a recording: the operations that start in `own` are counted, and the time within
// it is measured.
std::vector<DeviceSummary> summarize_part_of_devices(const Trace& trace, Interval own);

}  // namespace warptrace
