#include "analysis/totals.h"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <utility>

#include "analysis/names.h"

namespace warptrace {
namespace {

struct Tally {
  std::uint64_t count = 0;
  Time total = 0;

  bool empty() const { return count == 0 && total == 0; }
  void add(const Tally& more) {
    count += more.count;
    accumulate(total, more.total);
  }
};

std::vector<Tally> tally_by_work(const Trace& trace) {
  std::vector<Tally> tallies(trace.works.size());
  for (const Operation& operation : trace.operations) {
    tallies[operation.work].add({1, duration(operation)});
  }
  return tallies;
}

std::size_t count_kernel_rows(const Trace& trace, std::span<const Tally> by_work) {
  std::vector<bool> has_run(trace.strings.size());
  for (std::size_t index = 0; index < by_work.size(); ++index) {
    const Work& work = trace.works[index];
    if (work.kind == WorkKind::kKernel && by_work[index].count > 0) has_run[work.name] = true;
  }
  return static_cast<std::size_t>(std::ranges::count(has_run, true));
}

// The rows of a table that is indexed by string, made as they are first needed.
template <class Row>
class RowsByName {
 public:
  explicit RowsByName(const Trace& trace) : trace_(trace), index_(trace.strings.size(), kNone) {}

  Index index_of(StringId name) {
    if (index_[name] == kNone) {
      index_[name] = static_cast<Index>(rows.size());
      rows.emplace_back().name = trace_.text(name);
    }
    return index_[name];
  }

  Row& operator[](StringId name) { return rows[index_of(name)]; }

  std::vector<Row> rows;

 private:
  const Trace& trace_;
  std::vector<Index> index_;
};

// Ties go by name, so that the order does not depend on how the file was laid out.
template <class Row>
std::vector<Row> heaviest_first(std::vector<Row> rows) {
  std::ranges::sort(rows, [](const Row& a, const Row& b) {
    return a.weight() != b.weight() ? a.weight() > b.weight() : a.name < b.name;
  });
  return rows;
}

void add_if_known(std::optional<Time>& sum, std::optional<Time> more) {
  if (sum && more) {
    accumulate(*sum, *more);
  } else {
    sum.reset();
  }
}

// The durations of all rows in one array, each row's side by side.
class SideBySide {
 public:
  explicit SideBySide(const auto& rows) {
    for (const auto& row : rows) starts_.push_back(starts_.back() + row.count);
    ends_ = starts_;
    durations_.resize(starts_.back());
  }

  void add(std::size_t row, Time duration) { durations_[ends_[row]++] = duration; }
  std::span<Time> of(std::size_t row) {
    return {durations_.data() + starts_[row], ends_[row] - starts_[row]};
  }

 private:
  std::vector<std::size_t> starts_{0};
  std::vector<std::size_t> ends_;
  Table<Time> durations_;
};

void set_percentiles(std::span<Time> durations, KernelTotal& kernel) {
  const Percentiles found = percentiles_of(durations);
  kernel.shortest = found.shortest;
  kernel.median = found.median;
  kernel.p99 = found.p99;
  kernel.longest = found.longest;
  const std::size_t first_bin = duration_bin(kernel.shortest);
  kernel.histogram.resize(duration_bin(kernel.longest) - first_bin + 1);
  for (const Time time : durations) ++kernel.histogram[duration_bin(time) - first_bin];
}

void add_gpu_time(RangeTotal& row, const Tally& tally) {
  row.kernels += tally.count;
  accumulate(row.gpu_time ? *row.gpu_time : row.gpu_time.emplace(), tally.total);
}

// Thousands may be open at once, so each takes its share from the running sum of all periods.
void add_gpu_times_by_period(const StartEndRanges& ranges, std::vector<Tally> by_period,
                             RowsByName<RangeTotal>& rows) {
  for (std::size_t period = 1; period < by_period.size(); ++period)
    by_period[period].add(by_period[period - 1]);
  for (const StartEndRanges::NameSpan& span : ranges.name_spans()) {
    const Tally& before = by_period[span.first - 1];
    const Tally& after = by_period[span.end - 1];
    const Tally within{after.count - before.count, after.total - before.total};
    if (!within.empty()) add_gpu_time(rows[span.name], within);
  }
}

// A stream's operations come in runs with the same ranges, and each run is added at once.
void add_gpu_times(const TraceView& view, RowsByName<RangeTotal>& rows) {
  struct Run {
    RangeInstances::Membership membership;
    Tally tally;  // it counts kernels, and times all work
  };
  const Trace& trace = view.trace();
  const RangeInstances& instances = view.range_instances();
  RangesByName ranges(trace, instances);
  const StartEndRanges& start_end = instances.start_end();
  std::vector<Tally> by_period(start_end.period_count());
  const auto add = [&](Run run) {
    if (run.tally.empty()) return;
    const StartEndRanges::Period period = std::exchange(run.membership.launch.moment, {}).period;
    by_period[period].add(run.tally);
    for (const Index range : ranges.of(run.membership)) {
      const StringId name = trace.ranges[range].name;
      if (period == 0 || !start_end.is_open(name, period)) add_gpu_time(rows[name], run.tally);
    }
  };
  std::vector<Run> runs(trace.streams.size());
  for (const Operation& operation : trace.operations) {
    Run& run = runs[operation.stream];
    if (const auto membership = instances.of(operation); membership != run.membership)
      add(std::exchange(run, {membership}));
    run.tally.add(
        {trace.work_of(operation).kind == WorkKind::kKernel ? 1U : 0U, duration(operation)});
  }
  std::ranges::for_each(runs, add);
  add_gpu_times_by_period(start_end, std::move(by_period), rows);
}

void keep_slowest(std::vector<Interval>& slowest, Interval more) {
  constexpr std::size_t kMaxKept = 3;
  const auto length = [](Interval one) { return duration(one); };
  if (slowest.size() == kMaxKept && duration(more) <= duration(slowest.back())) return;
  slowest.insert(std::ranges::upper_bound(slowest, duration(more), std::greater{}, length), more);
  if (slowest.size() > kMaxKept) slowest.pop_back();
}

// Calls visit(range) for the selected part of each.
void for_each_range(const TraceView& view, const auto& visit) {
  for (const Range& whole : view.trace().ranges) {
    const std::optional<Range> range = view.scope().clip(whole);
    if (range && names_work(range->kind)) visit(*range);
  }
}

void add_host_percentiles(const TraceView& view, RowsByName<RangeTotal>& ranges) {
  SideBySide durations(ranges.rows);
  for_each_range(view, [&](const Range& range) {
    durations.add(ranges.index_of(range.name), duration(range));
  });
  for (std::size_t row = 0; row < ranges.rows.size(); ++row) {
    const Percentiles found = percentiles_of(durations.of(row));
    ranges.rows[row].median = found.median;
    ranges.rows[row].p99 = found.p99;
  }
}

}  // namespace

std::size_t duration_bin(Time duration) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(duration) + 1) >>
         19;  // 4 bits of mantissa
}

std::vector<KernelTotal> KernelTotal::of(const TraceView& view) {
  const Trace& trace = view.trace();
  const std::vector<Tally> tallies = tally_by_work(trace);
  RowsByName<KernelTotal> kernels(trace);
  kernels.rows.reserve(count_kernel_rows(trace, tallies));
  std::vector<Index> row_of_work(trace.works.size(), kNone);
  std::vector<Time> time_of_shape;
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    const Work& work = trace.works[index];
    if (work.kind != WorkKind::kKernel || tallies[index].count == 0) continue;
    const Index row = row_of_work[index] = kernels.index_of(work.name);
    KernelTotal& kernel = kernels.rows[row];
    kernel.count += tallies[index].count;
    accumulate(kernel.total, tallies[index].total);
    time_of_shape.resize(kernels.rows.size(), -1);
    if (tallies[index].total > time_of_shape[row]) {
      time_of_shape[row] = tallies[index].total;
      kernel.shape = work;
    }
  }

  SideBySide durations(kernels.rows);
  const KernelClasses& classes = view.kernel_classes();
  for (const Operation& operation : trace.operations) {
    const Index row = row_of_work[operation.work];
    if (row == kNone) continue;
    if (durations.of(row).empty()) {
      kernels.rows[row].kind = classes.kind_of(operation);
      kernels.rows[row].kind.its_class = classes.class_of(operation);
    }
    durations.add(row, duration(operation));
  }
  for (std::size_t row = 0; row < kernels.rows.size(); ++row) {
    KernelTotal& kernel = kernels.rows[row];
    set_percentiles(durations.of(row), kernel);
    kernel.shape_weight = kernel.total;
    kernel.counters = view.kernel_counters().of(kernel.shape.name);
    kernel.symbol = std::move(kernel.name);
    kernel.name = label_of(trace, kernel.shape);
    kernel.name.shrink_to_fit();
  }
  return heaviest_first(std::move(kernels.rows));
}

std::string KernelTotal::full_name() const { return demangle(symbol); }

void KernelTotal::add(const KernelTotal& more) {
  const std::size_t first_bin = duration_bin(std::min(shortest, more.shortest));
  histogram.insert(histogram.begin(), duration_bin(shortest) - first_bin, 0);
  histogram.resize(duration_bin(std::max(longest, more.longest)) - first_bin + 1);
  std::size_t bin = duration_bin(more.shortest) - first_bin;
  for (const std::uint64_t launches : more.histogram) histogram[bin++] += launches;
  count += more.count;
  accumulate(total, more.total);
  shortest = std::min(shortest, more.shortest);
  longest = std::max(longest, more.longest);
  has_percentiles = false;
  add_if_known(critical, more.critical);
  counters.add(more.counters);
  if (more.shape_weight <= shape_weight) return;
  shape = more.shape;
  shape_weight = more.shape_weight;
}

std::vector<ClassTotal> ClassTotal::of(const TraceView& view) {
  const KernelClasses& classes = view.kernel_classes();
  std::vector<ClassTotal> rows;
  for (const std::string_view name : kKernelClassNames) rows.push_back({std::string(name)});
  for (const Operation& kernel : view.trace().operations) {
    if (view.trace().work_of(kernel).kind != WorkKind::kKernel) continue;
    ClassTotal& row = rows[static_cast<std::size_t>(classes.class_of(kernel))];
    ++row.count;
    accumulate(row.total, duration(kernel));
    if (classes.kind_of(kernel).uses_tensor_cores.value_or(false))
      accumulate(row.on_tensor_cores, duration(kernel));
  }
  std::erase_if(rows, [](const ClassTotal& row) { return row.count == 0; });
  return heaviest_first(std::move(rows));
}

void ClassTotal::add(const ClassTotal& more) {
  count += more.count;
  accumulate(total, more.total);
  accumulate(on_tensor_cores, more.on_tensor_cores);
}

std::optional<double> CopyTotal::bytes_per_second() const {
  if (total == 0 || bytes == 0) return std::nullopt;
  return static_cast<double>(bytes) * kSecond / static_cast<double>(total);
}

std::vector<CopyTotal> CopyTotal::of(const TraceView& view) {
  const Trace& trace = view.trace();
  if (std::ranges::none_of(trace.works, is_copy, &Work::kind)) return {};
  const std::vector<Tally> tallies = tally_by_work(trace);
  std::map<std::pair<std::string_view, std::string_view>, CopyTotal> by_route;
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    const Work& work = trace.works[index];
    if (!is_copy(work.kind) || tallies[index].count == 0) continue;
    CopyTotal& copies = by_route[{name_of(work.direction), host_memory_of(work)}];
    accumulate(copies.count, copies_in(work) * tallies[index].count);
    accumulate(copies.bytes, work.bytes * tallies[index].count);
    accumulate(copies.total, tallies[index].total);
  }
  std::vector<CopyTotal> rows;
  for (auto& [route, copies] : by_route) {
    copies.direction = route.first;
    copies.host_memory = route.second;
    rows.push_back(std::move(copies));
  }
  std::ranges::stable_sort(rows, std::greater{}, &CopyTotal::total);
  return rows;
}

void CopyTotal::add(const CopyTotal& more) {
  count += more.count;
  accumulate(bytes, more.bytes);
  accumulate(total, more.total);
}

std::vector<CallTotal> CallTotal::of(const TraceView& view) {
  constexpr std::uint32_t kNotReady = 600;  // the answer to a poll, not a failure
  RowsByName<CallTotal> calls(view.trace());
  for (const Call& whole : view.trace().calls) {
    const std::optional<Call> call = view.scope().clip(whole);
    if (!call) continue;
    CallTotal& row = calls[call->name];
    ++row.count;
    row.failed += call->result != 0 && call->result != kNotReady ? 1 : 0;
    accumulate(row.total, duration(*call));
    row.longest = std::max(row.longest, duration(*call));
  }
  return heaviest_first(std::move(calls.rows));
}

void CallTotal::add(const CallTotal& more) {
  count += more.count;
  failed += more.failed;
  accumulate(total, more.total);
  longest = std::max(longest, more.longest);
}

std::vector<RangeTotal> RangeTotal::of(const TraceView& view) {
  const Trace& trace = view.trace();
  if (trace.ranges.empty()) return {};
  RowsByName<RangeTotal> ranges(trace);
  std::vector<std::vector<bool>> has_name(trace.processes.size());
  for_each_range(view, [&](const Range& range) {
    RangeTotal& row = ranges[range.name];
    ++row.count;
    row.open += range.is_open ? 1U : 0U;
    row.is_operator = range.kind == RangeKind::kOperator;
    std::vector<bool>& seen = has_name[trace.process_of(range)];
    if (seen.empty()) seen.resize(trace.strings.size());
    row.processes += seen[range.name] ? 0U : 1U;
    seen[range.name] = true;
    accumulate(row.host_time, duration(range));
    keep_slowest(row.slowest, {range.start - trace.origin, range.end - trace.origin});
  });
  add_host_percentiles(view, ranges);
  add_gpu_times(view, ranges);
  if (!trace.calls.empty()) {
    for (RangeTotal& row : ranges.rows) row.gpu_time = row.gpu_time.value_or(0);
  }
  return heaviest_first(std::move(ranges.rows));
}

void RangeTotal::add(const RangeTotal& more) {
  count += more.count;
  open += more.open;
  processes += more.processes;
  kernels += more.kernels;
  accumulate(host_time, more.host_time);
  add_if_known(gpu_time, more.gpu_time);
  median = p99 = std::nullopt;
  for (const Interval instance : more.slowest) keep_slowest(slowest, instance);
}

}  // namespace warptrace
