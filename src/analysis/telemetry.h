#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/intervals.h"
#include "analysis/timeline_parts.h"
#include "trace/metrics.h"
#include "trace/trace.h"

namespace warptrace {

struct Figures {
  double mean = 0;
  double least = 0;
  double peak = 0;
};

struct ProcessTelemetry {
  std::uint32_t pid = 0;
  std::string name;
  std::optional<double> peak_memory;
  std::optional<double> mean_utilization;
};

// One GPU's samples, summed up. docs/monitor.md defines the figures.
struct Telemetry {
  Index device = 0;  // in the trace
  std::int32_t gpu = kUnknown;
  std::string name;
  std::string uuid;
  std::string host;
  std::string file;  // if the report covers several

  std::uint64_t samples = 0;
  std::uint64_t lost_samples = 0;
  std::optional<Time> period;
  std::optional<Time> covered;
  std::array<std::optional<Figures>, kMetrics.size()> metrics;
  std::optional<double> idle_share;
  std::optional<double> joules;
  bool energy_is_counted = false;  // by the GPU, and not from its power
  std::optional<double> throttled_share;
  std::array<double, kThrottleReasons.size()> share_by_reason{};
  std::vector<ProcessTelemetry> processes;  // most memory first
  std::vector<float> timeline;              // of the utilisation

  const std::optional<Figures>& of(std::int32_t Sample::* member) const {
    return metrics[index_of(member)];
  }
};

// Sums up one GPU's samples as they come, in order of time, without keeping them. Each counts for
// the time until the next, or for one period before a pause in the log.
class TelemetryTally {
 public:
  explicit TelemetryTally(Time period) : period_(std::max<Time>(period, 1)) {}

  // `usual_gap` is the period at this place, if the log has several.
  void add(const Sample& sample, std::optional<Time> usual_gap = std::nullopt);
  void add(const ProcessSample& sample, std::string_view name);
  Telemetry result() const;

 private:
  struct Sum {
    double weight = 0;
    double total = 0;
    double least = 0;
    double peak = 0;

    void add(std::optional<double> value, double its_weight);
    std::optional<double> mean() const;
  };

  struct Process {
    std::string name;
    Sum memory;
    Sum utilization;
  };

  void weigh(const Sample& sample, Time length);

  Time period_;
  std::optional<Sample> last_;
  Telemetry counts_;
  std::array<Sum, kMetrics.size()> sums_;
  Sum idle_;
  Sum throttled_;
  std::array<Sum, kThrottleReasons.size()> reasons_;
  std::optional<double> joules_from_power_;
  std::optional<std::int64_t> counted_millijoules_;
  std::int64_t last_counter_ = kUnknown;
  std::map<std::uint32_t, Process> processes_;
};

// For each of the trace's devices, its samples within the window in order of time.
using SampleSeries = std::vector<const Sample*>;
std::vector<SampleSeries> samples_by_device(const Trace& trace, Interval window);

// The usual time between them.
Time period_of(const SampleSeries& series);

// How long the sample at `index` stands for.
Time hold_time(const SampleSeries& series, std::size_t index, Time period);

// The device whose samples speak of this one: itself, or the GPU of which it is a MIG instance.
// kNone if that could be any of several.
Index sampled_device_of(const Trace& trace, Index device);

// Sums up the samples of a trace, or of its pieces in order.
class TelemetrySums {
 public:
  void add(const Trace& trace, Interval window);
  // Of each GPU that has samples. If any are given as working, only of those.
  std::vector<Telemetry> result(const std::vector<Index>& working_devices) const;

 private:
  struct Gpu {
    TelemetryTally tally;
    Telemetry names;
    std::vector<TimelinePart> timeline;  // of which the time counts samples
  };

  std::map<Index, Gpu> gpus_;  // by device
};

}  // namespace warptrace
