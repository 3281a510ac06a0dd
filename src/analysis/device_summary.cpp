#include "analysis/device_summary.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/derived/gaps.h"
#include "analysis/derived/running_kernels.h"
#include "analysis/kernels/kernel_kind.h"
#include "base/parallel.h"

namespace warptrace {
namespace {

struct alignas(kCacheLine) StreamActivity {
  Coverage coverage;
  CellCoverage cells;
  std::uint64_t operations = 0;

  explicit StreamActivity(Interval span) : cells(span, kTimelineCells) {}

  void add(const Operation& operation, std::uint64_t count) {
    cells.add(coverage.add(operation.start, operation.end));
    operations += count;
  }
};

// For how long exactly n kernels were running.
struct Concurrency {
  std::vector<Time> times;  // element n - 1, so the size is the peak
  std::size_t running = 0;
  Time since = 0;

  void operator()(Time now, std::size_t count) {
    if (running > 0) times[running - 1] += now - since;
    if (count > times.size()) times.push_back(0);
    running = count;
    since = now;
  }
};

class DeviceSweep {
 public:
  DeviceSweep(Interval span, Time least_start) : least_start_(least_start), all_(span) {
    summary_.span = span;
  }

  Interval span() const { return summary_.span; }

  void add_unrecorded(Interval pause) {
    summary_.unrecorded += std::max<Time>(pause.end - std::max(pause.start, least_start_), 0);
  }

  // `count` is 0 for the rest of an operation that an earlier piece has counted.
  void add(const Operation& operation, const Work& work, bool communicates, std::uint64_t count) {
    const WorkKind kind = work.kind;
    all_.add(operation, count);
    if (kind == WorkKind::kKernel) {
      summary_.kernels += count;
      accumulate(summary_.kernel_sum, duration(operation));
      kernels_.add(operation.start, operation.end);
      (communicates ? communication_ : compute_).add(operation.start, operation.end);
      running_.add(operation, concurrency_);
    } else if (is_copy(kind)) {
      accumulate(summary_.copies, count * copies_in(work));
      copies_.add(operation.start, operation.end);
    } else {
      summary_.memsets += kind == WorkKind::kMemset ? count : 0;
      summary_.whole_graphs += kind == WorkKind::kGraph ? count : 0;
      return;
    }
    kernels_or_copies_.add(operation.start, operation.end);
  }

  DeviceSummary finish() && {
    summary_.busy = all_.coverage.total();
    summary_.kernel_time = kernels_.total();
    summary_.copy_time = copies_.total();
    summary_.copy_kernel_overlap = kernels_.total() - kernels_or_copies_.total() + copies_.total();
    summary_.communication = communication_.total();
    summary_.hidden_communication = communication_.total() - kernels_.total() + compute_.total();
    running_.finish(concurrency_);
    summary_.time_at_concurrency = std::move(concurrency_.times);
    summary_.idle[static_cast<std::size_t>(IdleCause::kUnexplained)] = summary_.idle_time();
    summary_.timeline = all_.cells.shares();
    return std::move(summary_);
  }

 private:
  DeviceSummary summary_;
  Time least_start_;  // a pause does not count before it
  StreamActivity all_;
  Coverage kernels_;
  Coverage communication_;
  Coverage compute_;
  Coverage copies_;
  Coverage kernels_or_copies_;
  RunningKernels running_;
  Concurrency concurrency_;
};

// Calls visit(its part within `own`, 1 if it starts there and else 0).
void for_each_part(const Trace& trace, Interval own, const auto& visit) {
  for (Operation operation : starting_in(trace.operations, {-kForever, own.end})) {
    const bool starts_inside = operation.start >= own.start;
    if (!starts_inside && operation.end <= own.start) continue;
    operation.start = std::max(operation.start, own.start);
    operation.end = std::min(operation.end, own.end);
    visit(operation, starts_inside ? 1U : 0U);
  }
}

std::vector<std::optional<DeviceSweep>> start_sweeps(const Trace& trace, Interval least_span,
                                                     Interval own) {
  std::vector<Interval> spans(trace.devices.size(), kNoTime);
  for_each_part(trace, own, [&](const Operation& operation, std::uint64_t /*count*/) {
    Interval& span = spans[trace.device_of(operation)];
    span = hull(span, {operation.start, operation.end});
  });
  std::vector<std::optional<DeviceSweep>> sweeps(spans.size());
  for (std::size_t device = 0; device < spans.size(); ++device) {
    if (spans[device].start > spans[device].end) continue;
    const Interval span = hull(spans[device], least_span);
    sweeps[device].emplace(span, least_span == kNoTime ? -kForever : span.start);
  }
  return sweeps;
}

void add_streams(const Trace& trace, const std::vector<std::optional<StreamActivity>>& by_stream,
                 DeviceSummary& summary) {
  std::set<std::pair<Index, std::uint32_t>> real_streams;
  std::set<std::int32_t> ranks;
  for (std::size_t index = 0; index < by_stream.size(); ++index) {
    const Stream& stream = trace.streams[index];
    const std::optional<StreamActivity>& activity = by_stream[index];
    if (!activity || std::cmp_not_equal(stream.device, summary.device)) continue;
    const Identity& process = trace.processes[stream.process].identity;
    summary.streams.push_back({.id = stream.id,
                               .pid = process.pid,
                               .kind = stream.kind,
                               .operations = activity->operations,
                               .busy = activity->coverage.total(),
                               .timeline = activity->cells.shares()});
    if (stream.kind != StreamKind::kMigration) real_streams.emplace(stream.process, stream.id);
    ranks.insert(process.rank);
  }
  std::ranges::sort(summary.streams, {},
                    [](const StreamSummary& stream) { return std::pair(stream.pid, stream.id); });
  summary.stream_count = real_streams.size();
  if (ranks.size() == 1 && *ranks.begin() != kUnknown) summary.rank = *ranks.begin();
}

void add_pauses(const Trace& trace, Interval own, std::vector<std::optional<DeviceSweep>>& sweeps) {
  GapFinder gaps(trace);
  for (const Operation& operation : starting_in(trace.operations, {-kForever, own.end})) {
    const Interval unrecorded = gaps.before(operation).unrecorded;
    if (auto& sweep = sweeps[trace.device_of(operation)]) sweep->add_unrecorded(unrecorded);
  }
}

std::vector<DeviceSummary> sweep_devices(const Trace& trace, Interval least_span, Interval own) {
  std::vector<std::optional<DeviceSweep>> sweeps = start_sweeps(trace, least_span, own);
  if (!trace.pauses.empty()) add_pauses(trace, own, sweeps);
  std::vector<std::optional<StreamActivity>> by_stream(trace.streams.size());
  std::vector<std::optional<bool>> communicates(trace.strings.size());  // by name, once asked
  for_each_part(trace, own, [&](const Operation& operation, std::uint64_t count) {
    std::optional<DeviceSweep>& sweep = sweeps[trace.device_of(operation)];
    if (!sweep) return;
    const Work& work = trace.work_of(operation);
    std::optional<bool>& known = communicates[work.name];
    if (!known) known = is_communication(trace.text(work.name));
    sweep->add(operation, work, *known, count);
    std::optional<StreamActivity>& activity = by_stream[operation.stream];
    if (!activity) activity.emplace(sweep->span());
    activity->add(operation, count);
  });

  std::vector<DeviceSummary> summaries;
  for (Index index = 0; index < sweeps.size(); ++index) {
    std::optional<DeviceSweep>& sweep = sweeps[index];
    if (!sweep) continue;
    DeviceSummary& summary = summaries.emplace_back(std::move(*sweep).finish());
    const Device& device = trace.devices[index];
    summary.device = index;
    summary.properties = device.properties;
    summary.name = trace.text(device.properties.name);
    summary.uuid = trace.text(device.properties.uuid);
    summary.host = trace.text(device.host);
    add_streams(trace, by_stream, summary);
  }
  sort_devices(summaries);
  return summaries;
}

}  // namespace

void sort_devices(std::vector<DeviceSummary>& devices) {
  std::ranges::sort(devices, {}, [](const DeviceSummary& summary) {
    return std::tie(summary.host, summary.properties.ordinal, summary.rank, summary.uuid);
  });
}

std::vector<DeviceSummary> summarize_devices(const Trace& trace, Interval least_span) {
  return sweep_devices(trace, least_span, kAllTime);
}

std::vector<DeviceSummary> summarize_part_of_devices(const Trace& trace, Interval own) {
  return sweep_devices(trace, kNoTime, own);
}

}  // namespace warptrace
