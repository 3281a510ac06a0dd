#include "analysis/telemetry.h"

#include <algorithm>
#include <tuple>

#include "analysis/device_summary.h"
#include "base/merge_sort.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxProcesses = 10'000;  // a monitor may run for years

Time held_for(Time gap, Time period) {
  constexpr Time kMaxPeriods = 10;
  return gap / kMaxPeriods > period && gap > 2 * kSecond ? period : gap;
}

// Runs at different rates may share a file, so a gap is a pause only if it stands out from the two
// before it and the two behind.
Time period_near(const SampleSeries& series, std::size_t index, Time period) {
  const auto gap = [&](std::size_t at) {
    return at < series.size() - 1 ? series[at + 1]->time - series[at]->time : 0;
  };
  const Time before = index < 2 ? 0 : std::min(gap(index - 1), gap(index - 2));
  return std::max({period, before, std::min(gap(index + 1), gap(index + 2))});
}

std::vector<float> utilization_timeline(const SampleSeries& series) {
  std::vector<float> cells;
  for (std::size_t cell = 0; cell < kTimelineCells; ++cell) {
    const std::size_t first = series.size() * cell / kTimelineCells;
    const std::size_t end = std::max(series.size() * (cell + 1) / kTimelineCells, first + 1);
    double total = 0;
    for (std::size_t index = first; index < end; ++index)
      total += from_thousandths(series[index]->utilization).value_or(0) / 100;
    cells.push_back(static_cast<float>(total / static_cast<double>(end - first)));
  }
  return cells;
}

}  // namespace

void TelemetryTally::Sum::add(std::optional<double> value, double its_weight) {
  if (!value) return;
  least = weight == 0 ? *value : std::min(least, *value);
  peak = std::max(peak, *value);
  weight += its_weight;
  total += *value * its_weight;
}

std::optional<double> TelemetryTally::Sum::mean() const {
  return weight > 0 ? std::optional(total / weight) : std::nullopt;
}

void TelemetryTally::add(const Sample& sample, std::optional<Time> usual_gap) {
  if (last_) weigh(*last_, held_for(sample.time - last_->time, usual_gap.value_or(period_)));
  last_ = sample;
  ++counts_.samples;
  counts_.lost_samples += sample.is_lost ? 1 : 0;
  if (sample.energy < 0) return;
  // The counter starts again when the driver does.
  if (last_counter_ >= 0 && sample.energy >= last_counter_)
    accumulate(counted_millijoules_ ? *counted_millijoules_ : counted_millijoules_.emplace(),
               sample.energy - last_counter_);
  last_counter_ = sample.energy;
}

void TelemetryTally::add(const ProcessSample& sample, std::string_view name) {
  if (processes_.size() >= kMaxProcesses && !processes_.contains(sample.pid)) return;
  Process& process = processes_[sample.pid];
  if (!name.empty()) process.name = name;
  process.memory.add(from_thousandths(sample.memory_used), 1);
  process.utilization.add(from_thousandths(sample.utilization), 1);
}

void TelemetryTally::weigh(const Sample& sample, Time length) {
  const auto weight = static_cast<double>(std::max<Time>(length, 1));
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric)
    sums_[metric].add(from_thousandths(sample.*kMetrics[metric].member), weight);
  if (sample.utilization >= 0) idle_.add(sample.utilization == 0 ? 1 : 0, weight);
  if (sample.clock_events >= 0) {
    throttled_.add(is_throttled(sample) ? 1 : 0, weight);
    for (std::size_t reason = 0; reason < reasons_.size(); ++reason)
      reasons_[reason].add((sample.clock_events & kThrottleReasons[reason].bit) != 0 ? 1 : 0,
                           weight);
  }
  if (sample.clock == SampleClock::kMissing || length == 0) return;
  accumulate(counts_.covered ? *counts_.covered : counts_.covered.emplace(), length);
  if (const std::optional<double> watts = from_thousandths(sample.power))
    joules_from_power_ = joules_from_power_.value_or(0) + *watts * weight / kSecond;
}

Telemetry TelemetryTally::result() const {
  TelemetryTally whole = *this;
  // The last sample counts in the means like any other, but adds no time.
  if (last_) {
    Sample last = *last_;
    last.clock = SampleClock::kMissing;
    whole.weigh(last, period_);
  }
  Telemetry result = whole.counts_;
  if (result.covered) result.period = period_;
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    const Sum& sum = whole.sums_[metric];
    if (const std::optional<double> mean = sum.mean())
      result.metrics[metric] = {std::clamp(*mean, sum.least, sum.peak), sum.least, sum.peak};
  }
  result.idle_share = whole.idle_.mean();
  result.throttled_share = whole.throttled_.mean();
  for (std::size_t reason = 0; reason < reasons_.size(); ++reason)
    result.share_by_reason[reason] = whole.reasons_[reason].mean().value_or(0);
  result.energy_is_counted = counted_millijoules_.has_value();
  result.joules =
      counted_millijoules_ ? from_thousandths(*counted_millijoules_) : joules_from_power_;
  for (const auto& [pid, process] : processes_) {
    result.processes.push_back(
        {pid, process.name,
         process.memory.mean() ? std::optional(process.memory.peak) : std::nullopt,
         process.utilization.mean()});
  }
  std::ranges::stable_sort(result.processes, std::greater{}, [](const ProcessTelemetry& process) {
    return std::pair(process.peak_memory, process.mean_utilization);
  });
  return result;
}

std::vector<SampleSeries> samples_by_device(const Trace& trace, Interval window) {
  std::vector<SampleSeries> series(trace.devices.size());
  for (const Sample& sample : trace.samples) {
    if (sample.time >= window.start && sample.time < window.end)
      series[static_cast<Index>(trace.streams[sample.stream].device)].push_back(&sample);
  }
  for (SampleSeries& own : series) sort_nearly_sorted(own, &Sample::time);
  return series;
}

Time period_of(const SampleSeries& series) {
  std::vector<Time> gaps;
  for (std::size_t index = 1; index < series.size(); ++index) {
    if (const Time gap = series[index]->time - series[index - 1]->time; gap > 0)
      gaps.push_back(gap);
  }
  if (gaps.empty()) return kSecond;
  // The monitor takes a last sample as it ends, off the beat. A long gap is one between runs.
  if (gaps.size() == 2 && gaps[1] < gaps[0] && gaps[0] <= 60 * kSecond) gaps.pop_back();
  const auto middle = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle;
}

Time hold_time(const SampleSeries& series, std::size_t index, Time period) {
  return index + 1 == series.size() ? period
                                    : held_for(series[index + 1]->time - series[index]->time,
                                               period_near(series, index, period));
}

Index sampled_device_of(const Trace& trace, Index device) {
  const auto is_instance = [&](const Device& gpu) {
    return trace.text(gpu.properties.uuid).starts_with("MIG-");
  };
  const Device& own = trace.devices[device];
  if (!is_instance(own)) return device;
  // Before format 1.3, an instance did not name its GPU.
  const auto may_be_parent = [&](const Device& gpu) {
    const StringId parent = own.properties.parent_uuid;
    return gpu.host == own.host && gpu.properties.uuid != 0 && !is_instance(gpu) &&
           (parent == 0 || parent == gpu.properties.uuid);
  };
  if (std::ranges::count_if(trace.devices, may_be_parent) != 1) return kNone;
  return static_cast<Index>(std::ranges::find_if(trace.devices, may_be_parent) -
                            trace.devices.begin());
}

void TelemetrySums::add(const Trace& trace, Interval window) {
  const std::vector<SampleSeries> series = samples_by_device(trace, window);
  for (Index device = 0; device < series.size(); ++device) {
    const SampleSeries& own = series[device];
    if (own.empty()) continue;
    const Time period = period_of(own);
    Gpu& gpu = gpus_.try_emplace(device, Gpu{TelemetryTally(period)}).first->second;
    for (std::size_t index = 0; index < own.size(); ++index)
      gpu.tally.add(*own[index], index == 0 ? period : period_near(own, index - 1, period));
    const Device& row = trace.devices[device];
    gpu.names.gpu = row.properties.ordinal;
    gpu.names.name = trace.text(row.properties.name);
    gpu.names.uuid = trace.text(row.properties.uuid);
    gpu.names.host = trace.text(row.host);
    const Time earlier = gpu.timeline.empty() ? 0 : gpu.timeline.back().span.end;
    gpu.timeline.push_back({{earlier, earlier + std::ssize(own)}, utilization_timeline(own)});
  }
  for (const ProcessSample& sample : trace.process_samples) {
    const auto gpu = gpus_.find(trace.device_of(sample));
    if (gpu != gpus_.end() && window.holds(sample.time))
      gpu->second.tally.add(sample, trace.text(sample.name));
  }
}

std::vector<Telemetry> TelemetrySums::result(const std::vector<Index>& working_devices) const {
  std::vector<Telemetry> all;
  for (const auto& [device, gpu] : gpus_) {
    if (!working_devices.empty() && std::ranges::count(working_devices, device) == 0) continue;
    Telemetry& own = all.emplace_back(gpu.tally.result());
    own.device = device;
    own.gpu = gpu.names.gpu;
    own.name = gpu.names.name;
    own.uuid = gpu.names.uuid;
    own.host = gpu.names.host;
    if (own.idle_share)
      own.timeline = join_timelines(gpu.timeline, {0, gpu.timeline.back().span.end});
  }
  std::ranges::stable_sort(all, {},
                           [](const Telemetry& own) { return std::tie(own.host, own.gpu); });
  return all;
}

}  // namespace warptrace
