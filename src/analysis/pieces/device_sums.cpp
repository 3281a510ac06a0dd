#include "analysis/pieces/device_sums.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace warptrace {
namespace {

void add_figures(const DeviceSummary& more, DeviceSummary& sum) {
  for (const auto count : {&DeviceSummary::kernels, &DeviceSummary::copies, &DeviceSummary::memsets,
                           &DeviceSummary::whole_graphs})
    accumulate(sum.*count, more.*count);
  for (const auto time :
       {&DeviceSummary::unrecorded, &DeviceSummary::busy, &DeviceSummary::kernel_time,
        &DeviceSummary::kernel_sum, &DeviceSummary::copy_time, &DeviceSummary::copy_kernel_overlap,
        &DeviceSummary::communication, &DeviceSummary::hidden_communication})
    accumulate(sum.*time, more.*time);
  const auto add_each = [](const auto& times, auto& sums) {
    for (std::size_t at = 0; at < times.size(); ++at) accumulate(sums[at], times[at]);
  };
  if (sum.time_at_concurrency.size() < more.time_at_concurrency.size())
    sum.time_at_concurrency.resize(more.time_at_concurrency.size());
  add_each(more.time_at_concurrency, sum.time_at_concurrency);
  add_each(more.idle, sum.idle);
  sum.span = hull(sum.span, more.span);
  sum.peak_memory = std::max(sum.peak_memory, more.peak_memory);
  sum.counters.add(more.counters);
  sum.stream_count = std::max(sum.stream_count, more.stream_count);
  sum.sampled_device = more.sampled_device;
  if (sum.rank != more.rank) sum.rank.reset();
}

// A run of days has thousands of pieces.
void add_part(std::vector<TimelinePart>& parts, TimelinePart part) {
  constexpr std::size_t kMaxParts = 256;
  parts.push_back(std::move(part));
  if (parts.size() < kMaxParts) return;
  std::vector<TimelinePart> fewer;
  for (std::size_t at = 0; at < parts.size(); at += 2) {
    const Interval span = hull(parts[at].span, parts[at + 1].span);
    fewer.push_back({span, join_timelines(std::span(parts).subspan(at, 2), span)});
  }
  parts = std::move(fewer);
}

}  // namespace

void DeviceSums::add(const std::vector<DeviceSummary>& devices) {
  for (const DeviceSummary& device : devices) {
    const auto [entry, is_new] =
        sums_.try_emplace({device.device, is_by_rank_ ? device.rank : std::nullopt});
    Sum& sum = entry->second;
    if (is_new) {
      sum.summary = device;
    } else {
      add_figures(device, sum.summary);
    }
    accumulate(sum.spans, duration(device.span));
    add_part(sum.timeline, {device.span, device.timeline});
    add_streams(device, sum);
  }
}

void DeviceSums::add_streams(const DeviceSummary& device, Sum& sum) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> namesakes;  // in other contexts
  for (const StreamSummary& stream : device.streams) {
    StreamSum& own = sum.streams[{stream.pid, stream.id, namesakes[{stream.pid, stream.id}]++}];
    own.summary = {stream.id, stream.pid, stream.kind, own.summary.operations + stream.operations,
                   own.summary.busy + stream.busy};
    add_part(own.timeline, {device.span, stream.timeline});
  }
}

std::vector<DeviceSummary> DeviceSums::joined(bool keeps_time_between) const {
  std::vector<DeviceSummary> devices;
  for (const auto& [key, sum] : sums_) {
    DeviceSummary& device = devices.emplace_back(sum.summary);
    device.timeline = join_timelines(sum.timeline, device.span);
    device.streams.clear();
    std::set<std::pair<std::uint32_t, std::uint32_t>> real_streams;
    for (const auto& [id, stream] : sum.streams) {
      StreamSummary& own = device.streams.emplace_back(stream.summary);
      own.timeline = join_timelines(stream.timeline, device.span);
      if (own.kind != StreamKind::kMigration) real_streams.emplace(own.pid, own.id);
    }
    device.stream_count = std::max<std::uint64_t>(device.stream_count, real_streams.size());
    if (!keeps_time_between) device.span.end = device.span.start + sum.spans;
    Time& unexplained = device.idle[static_cast<std::size_t>(IdleCause::kUnexplained)];
    unexplained = 0;
    unexplained =
        std::max<Time>(device.idle_time() - std::reduce(device.idle.begin(), device.idle.end()), 0);
  }
  sort_devices(devices);
  return devices;
}

std::vector<DeviceSummary> DeviceSums::over_all_time() const { return joined(true); }

std::vector<DeviceSummary> DeviceSums::over_the_stretches() const { return joined(false); }

}  // namespace warptrace
