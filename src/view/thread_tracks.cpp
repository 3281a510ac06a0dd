#include "view/thread_tracks.h"

#include "base/text.h"
#include "trace/range_order.h"

namespace warptrace {

TrackKind track_kind_of(const Range& range) {
  if (range.kind == RangeKind::kFrame) return TrackKind::kFrames;
  return range.kind == RangeKind::kOperator ? TrackKind::kOperators : TrackKind::kRanges;
}

TrackDrafts draft_threads(const Trace& trace, const Scope& scope, const SampledSpans& sampled) {
  TrackDrafts threads;
  const bool takes_all = !scope.has_range() && scope.bounds() == kAllTime;
  const auto add_rows = [&](TrackKind kind, const char* name, const auto& table, auto&& rows,
                            const auto& label_of) {
    std::vector<Stacker> stackers(trace.threads.size());
    for (const Index row : rows) {
      if (takes_all || scope.clip(table[row]))
        stackers[table[row].thread].add(row, table[row].start, table[row].end);
    }
    for (Index thread = 0; thread < stackers.size(); ++thread) {
      if (stackers[thread].lanes.empty()) continue;
      threads[thread].push_back(TrackDraft::of_rows({.kind = kind, .name = name, .owner = thread},
                                                    std::move(stackers[thread]), table, label_of));
    }
  };
  const auto own_label = [](const auto& row) { return Labels::of(row); };
  const std::vector<Index> range_order = ranges_outer_first(trace);
  const auto add_ranges = [&](TrackKind kind, const char* name) {
    std::vector<Index> rows;
    std::ranges::copy_if(range_order, std::back_inserter(rows),
                         [&](Index row) { return track_kind_of(trace.ranges[row]) == kind; });
    add_rows(kind, name, trace.ranges, rows, own_label);
  };
  const auto add_spans = [&](TrackKind kind, const char* name, const DerivedSpans& spans) {
    for (Index thread = 0; thread < spans.size(); ++thread) {
      if (spans[thread].empty()) continue;
      threads[thread].push_back(
          TrackDraft::of_spans({.kind = kind, .name = name, .owner = thread}, spans[thread]));
    }
  };
  const auto all_of = [](const auto& table) {
    return std::views::iota(Index{0}, static_cast<Index>(table.size()));
  };
  add_ranges(TrackKind::kRanges, "ranges");
  add_spans(TrackKind::kActivities, "state", sampled.activities);
  add_spans(TrackKind::kSampledStacks, "Python", sampled.stacks);
  add_ranges(TrackKind::kFrames, "Python");
  add_ranges(TrackKind::kOperators, "operators");
  add_rows(TrackKind::kCalls, "CUDA calls", trace.calls, all_of(trace.calls), own_label);
  add_rows(TrackKind::kOverhead, "overhead", trace.overheads, all_of(trace.overheads),
           [](const Overhead& row) {
             return Labels::of(TrackKind::kOverhead, static_cast<std::size_t>(row.kind));
           });
  return threads;
}

std::string title_of_thread(const Trace& trace, Index thread, std::uint32_t its_pid) {
  const Thread& own = trace.threads[thread];
  if (own.id == trace.processes[own.process].identity.pid) return "Main thread";
  return concat(own.id == its_pid ? "Worker " : "Thread ", own.id);
}

// PyTorch calls a thread "thread 41 (python)".
std::string_view name_of_thread(const Trace& trace, Index thread) {
  const std::string_view name = trace.text(trace.threads[thread].name);
  const std::string start = concat("thread ", trace.threads[thread].id, " (");
  return name.starts_with(start) && name.ends_with(')')
             ? name.substr(start.size(), name.size() - start.size() - 1)
             : name;
}

}  // namespace warptrace
