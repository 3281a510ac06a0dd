// The interval arithmetic against counting, nanosecond by nanosecond.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "analysis/report.h"
#include "base/merge_sort.h"
#include "support/sketch.h"

namespace warptrace {
namespace {

constexpr Time kEnd = 120;

struct Drawn {
  WorkKind kind;
  Time start;
  Time end;
  std::uint32_t stream;
};

int pick(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

std::vector<Drawn> draw_operations() {
  std::vector<Drawn> drawn(static_cast<std::size_t>(pick(1, 25)));
  for (Drawn& operation : drawn) {
    operation.kind = static_cast<WorkKind>(pick(0, 7) % 5);
    operation.start = pick(0, 90);
    operation.end = operation.start + pick(0, pick(0, 30));
    operation.stream = static_cast<std::uint32_t>(pick(1, 3));
  }
  return drawn;
}

Report report_on(const std::vector<Drawn>& drawn, const Selection& selection = {}) {
  Sketch sketch;
  for (const Drawn& o : drawn) sketch.operation({.kind = o.kind}, o.start, o.end, o.stream);
  return make_report(TraceView(trace_of(sketch), selection));
}

DeviceSummary count_slowly(const std::vector<Drawn>& drawn, Time from = 0, Time to = kEnd) {
  DeviceSummary sums;
  for (Time now = from; now < to; ++now) {
    const auto running = [&](const auto& is_wanted) {
      return static_cast<std::size_t>(std::ranges::count_if(drawn, [&](const Drawn& o) {
        return is_wanted(o.kind) && o.start <= now && now < o.end;
      }));
    };
    const std::size_t kernels = running([](WorkKind kind) { return kind == WorkKind::kKernel; });
    const std::size_t copies = running(is_copy);
    sums.busy += Time{running([](WorkKind) { return true; }) > 0};
    sums.kernel_time += Time{kernels > 0};
    sums.kernel_sum += static_cast<Time>(kernels);
    sums.copy_time += Time{copies > 0};
    sums.copy_kernel_overlap += Time{kernels > 0 && copies > 0};
    sums.time_at_concurrency.resize(std::max(sums.time_at_concurrency.size(), kernels));
    if (kernels > 0) ++sums.time_at_concurrency[kernels - 1];
  }
  return sums;
}

std::vector<Time> figures(const DeviceSummary& device) {
  std::vector<Time> all = device.time_at_concurrency;
  all.insert(all.begin(), {device.busy, device.kernel_time, device.kernel_sum, device.copy_time,
                           device.copy_kernel_overlap});
  return all;
}

TEST(Intervals, DeviceFiguresMatchBruteForce) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Drawn> drawn = draw_operations();
    const DeviceSummary device = report_on(drawn).devices.at(0);
    RC_ASSERT(figures(device) == figures(count_slowly(drawn)));
    RC_ASSERT(device.span.start == std::ranges::min(drawn, {}, &Drawn::start).start);
    RC_ASSERT(device.span.end == std::ranges::max(drawn, {}, &Drawn::end).end);
    RC_ASSERT(std::reduce(device.idle.begin(), device.idle.end()) ==
              duration(device.span) - device.busy);
    const double drawn_busy = std::reduce(device.timeline.begin(), device.timeline.end(), 0.0) *
                              static_cast<double>(duration(device.span)) / kTimelineCells;
    RC_ASSERT(std::abs(drawn_busy - static_cast<double>(device.busy)) < 0.01);
  }));
}

TEST(Intervals, AWindowHoldsExactlyItsOwnNanoseconds) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Drawn> drawn = draw_operations();
    const Time from = pick(0, 100);
    const Time to = from + pick(1, 20);
    const Report report = report_on(drawn, {.from = from, .to = to});
    RC_ASSERT(figures(report.devices.empty() ? DeviceSummary{} : report.devices[0]) ==
              figures(count_slowly(drawn, from, to)));
  }));
}

TEST(Intervals, StreamsAreUnionsToo) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Drawn> drawn = draw_operations();
    const Report report = report_on(drawn);
    for (const StreamSummary& stream : report.devices.at(0).streams) {
      std::vector<Drawn> own = drawn;
      std::erase_if(own, [&](const Drawn& o) { return o.stream != stream.id; });
      RC_ASSERT(stream.busy == count_slowly(own).busy);
    }
  }));
}

TEST(MergeSort, AgreesWithStableSort) {
  EXPECT_TRUE(rc::check([] {
    using Row = std::pair<int, int>;
    std::vector<Row> rows;
    const int disorder = pick(0, 200);
    for (int i = pick(0, 150); i > 0; --i) rows.emplace_back(-i + pick(0, disorder), i);
    std::vector<Row> expected = rows;
    std::ranges::stable_sort(expected, {}, &Row::first);
    sort_nearly_sorted(rows, &Row::first);
    RC_ASSERT(rows == expected);
  }));
}

}  // namespace
}  // namespace warptrace
