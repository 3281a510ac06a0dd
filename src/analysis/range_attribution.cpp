#include "analysis/range_attribution.h"

#include <algorithm>
#include <set>

#include "trace/call_kind.h"
#include "trace/range_order.h"

namespace warptrace {
namespace {

// Follows which ranges are open as time moves forward.
class OpenRanges {
 public:
  explicit OpenRanges(const Trace& trace)
      : trace_(trace),
        by_thread_(trace.threads.size()),
        by_process_(trace.processes.size()),
        main_thread_(main_threads(trace)) {
    for (const Range& range : trace.ranges) {
      if (range.kind == RangeKind::kNested) own_names_.emplace(range.thread, range.name);
    }
  }

  // Returns a number that stays the same for as long as the thread's answer to names() does.
  std::uint64_t advance(Index thread, Time now) {
    for (; next_ < trace_.ranges.size() && trace_.ranges[next_].start <= now; ++next_) {
      const Range& range = trace_.ranges[next_];
      if (!names_work(range.kind) || range.end <= now) continue;
      Lane& lane = range.kind == RangeKind::kProcess
                       ? by_process_[trace_.threads[range.thread].process]
                       : by_thread_[range.thread];
      lane.close_before(now);
      lane.open(range);
    }
    const Index process = trace_.threads[thread].process;
    std::uint64_t changes =
        by_thread_[thread].close_before(now) + by_process_[process].close_before(now);
    if (main_thread_[process] != kNone)
      changes += by_thread_[main_thread_[process]].close_before(now);
    return changes;
  }

  // Of the ranges that began at `since` or later.
  std::vector<StringId> names(Index thread, Time since) const {
    std::vector<StringId> names;
    const auto add_from = [&](const Lane& lane, const auto& applies) {
      for (const Range* range : lane.newest) {
        if (range->start >= since && applies(*range)) names.push_back(range->name);
      }
    };
    const Index process = trace_.threads[thread].process;
    for (const Lane* lane : {&by_thread_[thread], &by_process_[process]}) {
      add_from(*lane, [](const Range&) { return true; });
    }
    if (const Index main = main_thread_[process]; main != kNone && main != thread) {
      add_from(by_thread_[main], [&](const Range& range) {
        return range.kind == RangeKind::kNested && !own_names_.contains({thread, range.name});
      });
    }
    return names;
  }

 private:
  struct Lane {
    std::vector<const Range*> ranges;
    std::vector<const Range*> newest;  // of each name, so that leaked ranges stay cheap
    Time first_end = kForever;
    std::uint64_t changes = 0;

    void note_newest(const Range& range) {
      const auto same = std::ranges::find(newest, range.name, &Range::name);
      (same == newest.end() ? newest.emplace_back() : *same) = &range;
    }

    void open(const Range& range) {
      ranges.push_back(&range);
      note_newest(range);
      first_end = std::min(first_end, range.end);
      ++changes;
    }

    std::uint64_t close_before(Time now) {
      if (first_end > now) return changes;
      std::erase_if(ranges, [now](const Range* range) { return range->end <= now; });
      first_end = kForever;
      newest.clear();
      for (const Range* range : ranges) {
        first_end = std::min(first_end, range->end);
        note_newest(*range);
      }
      return ++changes;
    }
  };

  const Trace& trace_;
  std::size_t next_ = 0;
  std::vector<Lane> by_thread_;
  std::vector<Lane> by_process_;
  std::vector<Index> main_thread_;
  std::set<std::pair<Index, StringId>> own_names_;
};

// For each process, when its captures began.
std::vector<std::vector<Time>> capture_starts(const Trace& trace) {
  const std::vector<CallKind> kinds = classify_calls(trace.strings);
  std::vector<std::vector<Time>> starts(trace.processes.size());
  for (const Call& call : trace.calls) {
    if (kinds[call.name] == CallKind::kBeginCapture)
      starts[trace.process_of(call)].push_back(call.start);
  }
  return starts;
}

}  // namespace

RangeAttribution::RangeAttribution(const Trace& trace) : trace_(trace) {
  intern({});
  if (trace.ranges.empty()) return;
  attribute_calls();
  if (!trace.graph_nodes.empty()) attribute_graph_nodes();
}

Index RangeAttribution::intern(std::vector<StringId> names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  const auto [entry, is_new] = context_by_names_.try_emplace(std::move(names), contexts_.size());
  if (is_new) contexts_.push_back(&entry->first);
  return entry->second;
}

void RangeAttribution::attribute_calls() {
  OpenRanges open(trace_);
  std::vector<std::pair<std::uint64_t, Index>> latest(trace_.threads.size());
  context_of_call_.reserve(trace_.calls.size());
  for (const Call& call : trace_.calls) {
    auto& [changes, context] = latest[call.thread];
    if (const std::uint64_t now = open.advance(call.thread, call.start); now != changes) {
      changes = now;
      context = intern(open.names(call.thread, -kForever));
    }
    context_of_call_.push_back(context);
  }
}

void RangeAttribution::attribute_graph_nodes() {
  const std::vector<std::vector<Time>> captures = capture_starts(trace_);
  OpenRanges open(trace_);
  for (const GraphNode& node : trace_.graph_nodes) {
    const Index process = trace_.threads[node.thread].process;
    Index context = 0;
    if (node.copy_of != 0) {
      const auto original = context_of_node_.find({process, node.copy_of});
      if (original != context_of_node_.end()) context = original->second;
    } else if (const auto after = std::ranges::upper_bound(captures[process], node.time);
               after != captures[process].begin()) {
      // A range around the whole capture, such as "set-up", is not what the replays are doing.
      open.advance(node.thread, node.time);
      context = intern(open.names(node.thread, *(after - 1)));
    }
    if (context != 0) context_of_node_[{process, node.id}] = context;
  }
}

Index RangeAttribution::context_of(const Operation& operation) {
  if (context_of_call_.empty()) return 0;
  const Index launched_in = operation.call == kNone ? 0 : context_of_call_[operation.call];
  if (context_of_node_.empty()) return launched_in;
  const auto node =
      context_of_node_.find({trace_.process_of(operation), trace_.work_of(operation).graph_node});
  if (node == context_of_node_.end()) return launched_in;

  const auto [both, is_new] = unions_.try_emplace({launched_in, node->second});
  if (is_new) {
    std::vector<StringId> names = names_in(launched_in);
    names.insert(names.end(), names_in(node->second).begin(), names_in(node->second).end());
    both->second = intern(std::move(names));
  }
  return both->second;
}

}  // namespace warptrace
