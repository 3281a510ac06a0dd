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
template <class Row, class Weight>
std::vector<Row> heaviest_first(std::vector<Row> rows, const Weight& weight) {
  std::ranges::sort(rows, [&weight](const Row& a, const Row& b) {
    const auto first = std::invoke(weight, a);
    const auto second = std::invoke(weight, b);
    return first != second ? first > second : a.name < b.name;
  });
  return rows;
}

void set_percentiles(std::span<Time> durations, KernelTotal& kernel) {
  const auto at_percent = [&](std::size_t percent) {
    return durations.begin() +
           static_cast<std::ptrdiff_t>((durations.size() * percent + 99) / 100 - 1);
  };
  std::nth_element(durations.begin(), at_percent(50), durations.end());
  kernel.median = *at_percent(50);
  kernel.shortest = *std::min_element(durations.begin(), at_percent(50) + 1);
  std::nth_element(at_percent(50), at_percent(99), durations.end());
  kernel.p99 = *at_percent(99);
  kernel.longest = *std::max_element(at_percent(99), durations.end());
  const std::size_t first_bin = duration_bin(kernel.shortest);
  kernel.histogram.resize(duration_bin(kernel.longest) - first_bin + 1);
  for (const Time time : durations) ++kernel.histogram[duration_bin(time) - first_bin];
}

}  // namespace

std::size_t duration_bin(Time duration) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(duration) + 1) >>
         19;  // 4 bits of mantissa
}

std::vector<KernelTotal> total_kernels(const Trace& trace) {
  const std::vector<Tally> tallies = tally_by_work(trace);
  RowsByName<KernelTotal> kernels(trace);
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

  // All durations in one array, each kernel's side by side.
  std::vector<std::size_t> ends;
  std::size_t count = 0;
  for (const KernelTotal& kernel : kernels.rows)
    ends.push_back(std::exchange(count, count + kernel.count));
  Table<Time> durations;
  durations.resize(count);
  for (const Operation& operation : trace.operations) {
    const Index row = row_of_work[operation.work];
    if (row != kNone) durations[ends[row]++] = duration(operation);
  }
  for (std::size_t row = 0; row < ends.size(); ++row) {
    KernelTotal& kernel = kernels.rows[row];
    set_percentiles({durations.data() + ends[row] - kernel.count, kernel.count}, kernel);
    kernel.symbol = kernel.name;
    kernel.full_name = demangle(kernel.symbol);
    kernel.name = label_of(trace, kernel.shape);
  }
  return heaviest_first(std::move(kernels.rows), &KernelTotal::total);
}

std::optional<double> CopyTotal::bytes_per_second() const {
  if (total == 0 || bytes == 0) return std::nullopt;
  return static_cast<double>(bytes) * kSecond / static_cast<double>(total);
}

std::vector<CopyTotal> total_copies(const Trace& trace) {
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

std::vector<CallTotal> total_calls(const Trace& trace, const HostScope& scope) {
  constexpr std::uint32_t kNotReady = 600;  // the answer to a poll, not a failure
  const Interval window = scope.window();
  RowsByName<CallTotal> calls(trace);
  for (const Call& call : trace.calls) {
    if (!scope.admits(trace.process_of(call), call.start, call.end)) continue;
    const Time time = std::min(call.end, window.end) - std::max(call.start, window.start);
    CallTotal& row = calls[call.name];
    ++row.count;
    row.failed += call.result != 0 && call.result != kNotReady ? 1 : 0;
    accumulate(row.total, time);
    row.longest = std::max(row.longest, time);
  }
  return heaviest_first(std::move(calls.rows), &CallTotal::total);
}

std::vector<RangeTotal> total_ranges(const Trace& trace, const HostScope& scope,
                                     RangeAttribution& attribution) {
  if (trace.ranges.empty()) return {};
  const Interval window = scope.window();
  RowsByName<RangeTotal> ranges(trace);
  std::vector<std::vector<bool>> has_name(trace.processes.size());
  for (const Range& range : trace.ranges) {
    if (!names_work(range.kind) ||
        !scope.admits(trace.threads[range.thread].process, range.start, range.end)) {
      continue;
    }
    RangeTotal& row = ranges[range.name];
    ++row.count;
    row.open += range.is_open ? 1U : 0U;
    row.is_operator = range.kind == RangeKind::kOperator;
    std::vector<bool>& seen = has_name[trace.threads[range.thread].process];
    if (seen.empty()) seen.resize(trace.strings.size());
    row.processes += seen[range.name] ? 0U : 1U;
    seen[range.name] = true;
    accumulate(row.host_time,
               std::min(range.end, window.end) - std::max(range.start, window.start));
  }

  std::vector<Tally> by_context;  // it counts kernels, and times all work
  for (const Operation& operation : trace.operations) {
    const Index context = attribution.context_of(operation);
    if (context >= by_context.size()) by_context.resize(context + std::size_t{1});
    by_context[context].add(
        {trace.work_of(operation).kind == WorkKind::kKernel ? 1U : 0U, duration(operation)});
  }
  for (Index context = 0; context < by_context.size(); ++context) {
    if (by_context[context].count == 0 && by_context[context].total == 0) continue;
    for (const StringId name : attribution.names_in(context)) {
      RangeTotal& row = ranges[name];
      row.kernels += by_context[context].count;
      accumulate(row.gpu_time ? *row.gpu_time : row.gpu_time.emplace(), by_context[context].total);
    }
  }
  if (!trace.calls.empty()) {
    for (RangeTotal& row : ranges.rows) row.gpu_time = row.gpu_time.value_or(0);
  }
  return heaviest_first(std::move(ranges.rows), [](const RangeTotal& row) {
    return std::pair(row.gpu_time, row.host_time);
  });
}

}  // namespace warptrace
