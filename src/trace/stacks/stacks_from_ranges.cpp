#include "trace/stacks/stacks_from_ranges.h"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

#include "base/merge_sort.h"
#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// Python functions are far too many to keep each change, so they are sampled on this grid.
constexpr Time kSamplePeriod = 100 * kMicrosecond;
// Ranges that lie deeper count as the one around them.
constexpr std::size_t kMaxDepth = 256;

// The value of `key` in a name such as "Thunk:#name=jit(f)/dot,hlo_op=fusion.1#".
std::string_view xla_value(std::string_view name, std::string_view key) {
  const std::size_t at =
      std::min(name.find(concat("#", key, "=")), name.find(concat(",", key, "=")));
  if (at == std::string_view::npos) return {};
  name.remove_prefix(at + key.size() + 2);
  return name.substr(0, std::min({name.find(",hlo_op="), name.find(",unique_"),
                                  name.find(",program_id="), name.find('#')}));
}

std::string_view xla_operator(std::string_view name) {
  if (name.starts_with("XlaModule:#")) return xla_value(name, "hlo_module");
  if (!name.starts_with("Thunk:#")) return {};
  const std::string_view in_jax = xla_value(name, "name");
  return in_jax.empty() ? xla_value(name, "hlo_op") : in_jax;
}

class RangeWalk {
 public:
  RangeWalk(TraceDraft& trace, Interner& strings, Interner& frames)
      : trace_(trace), strings_(strings), frames_(frames), threads_(trace.threads.size()) {
    std::vector<bool> has_own_operators(trace.processes.size());
    for (const OperatorRuns& runs : trace.operator_runs)
      has_own_operators[trace.process_of(runs)] = true;
    // An exported selection has what was made of its ranges already.
    std::vector<bool> is_excerpt;
    for (const Process& process : trace.processes)
      is_excerpt.push_back(!process.property(property::kExcerpt).empty());
    for (const Range& range : trace.ranges) {
      const Index process = trace.process_of(range);
      if (!is_excerpt[process] &&
          (range.kind != RangeKind::kOperator || !has_own_operators[process]) && frame_for(range))
        chosen_.push_back(&range);
    }
    sort_nearly_sorted(chosen_, [](const Range* one) { return std::pair(one->start, -one->end); });
  }

  void run() {
    if (chosen_.empty()) return;
    GraphNode* node = trace_.graph_nodes.begin();
    TensorAllocation* tensor = trace_.tensor_allocations.begin();
    const auto complete_others_before = [&](Time time) {
      for (;;) {
        const Time of_node = node != trace_.graph_nodes.end() ? node->time : kForever;
        const Time of_tensor = tensor != trace_.tensor_allocations.end() ? tensor->time : kForever;
        if (std::min(of_node, of_tensor) >= time) return;
        if (of_node <= of_tensor) {
          complete(*node++);
        } else if (TensorAllocation& row = *tensor++; row.bytes > 0) {
          complete(row);
        }
      }
    };
    for (Call& call : trace_.calls) {
      complete_others_before(call.start);
      complete(call);
    }
    complete_others_before(kForever);
    open_until(kForever);
    for (Index thread = 0; thread < threads_.size(); ++thread) close_until(thread, kForever);
    const auto by_start = [](const auto& row) { return row.start; };
    sort_nearly_sorted(trace_.stack_samples, by_start);
    sort_nearly_sorted(trace_.operator_runs, by_start);
  }

 private:
  struct Open {
    Time end = 0;
    StackId stack = 0;
    bool has_python = false;
    Index runs = kNone;  // of the innermost operator, in operator_runs
  };
  struct ThreadRanges {
    std::vector<Open> open;
    Time sampled_until = 0;
  };

  StringId string(std::string_view text) { return strings_.intern(trace_.strings, text); }

  // "torch/nn/module.py(1501): forward". Functions written in C have no such name.
  std::optional<CallFrame> python_frame(std::string_view name) {
    const std::size_t close = name.find("): ");
    const std::size_t open = name.rfind('(', close);
    if (close == std::string_view::npos || open == std::string_view::npos) return std::nullopt;
    const auto line = parse_number<std::uint32_t>(name.substr(open + 1, close - open - 1));
    if (!line) return std::nullopt;
    return CallFrame{.function = string(name.substr(close + 3)),
                     .file = string(name.substr(0, open)),
                     .line = *line};
  }

  std::optional<CallFrame> parse(const Range& range) {
    if (range.kind == RangeKind::kNested && xla_operator(trace_.text(range.name)).empty())
      return std::nullopt;
    const std::string name(trace_.text(range.name));  // new strings may move the trace's
    if (range.kind == RangeKind::kFrame) return python_frame(name);
    if (range.kind == RangeKind::kNested)
      return CallFrame{.function = string(xla_operator(name)), .kind = CallFrameKind::kOperator};
    if (range.kind != RangeKind::kOperator) return std::nullopt;
    return CallFrame{.function = range.name, .kind = CallFrameKind::kOperator};
  }

  const std::optional<CallFrame>& frame_for(const Range& range) {
    const std::uint64_t key = std::uint64_t{range.name} << 8 | static_cast<unsigned>(range.kind);
    const auto [entry, is_new] = parsed_.try_emplace(key);
    if (is_new) entry->second = parse(range);
    return entry->second;
  }

  void sample_until(Index thread, Time time) {
    ThreadRanges& own = threads_[thread];
    const Time end = time / kSamplePeriod * kSamplePeriod;
    const Time start = std::exchange(own.sampled_until, end);
    if (own.open.empty() || !own.open.back().has_python || end <= start) return;
    const std::uint32_t pid = trace_.processes[trace_.threads[thread].process].identity.pid;
    trace_.stack_samples.push_back(
        {.start = start, .end = end, .thread = thread, .pid = pid, .stack = own.open.back().stack});
  }

  void close_until(Index thread, Time time) {
    for (std::vector<Open>& open = threads_[thread].open; !open.empty() && open.back().end <= time;
         open.pop_back())
      sample_until(thread, open.back().end);
  }

  void open_until(Time time) {
    for (; next_ < chosen_.size() && chosen_[next_]->start <= time; ++next_) {
      const Range& range = *chosen_[next_];
      close_until(range.thread, range.start);
      sample_until(range.thread, range.start);
      std::vector<Open>& open = threads_[range.thread].open;
      Open inner = open.empty() ? Open{.end = kForever} : open.back();
      CallFrame frame = frame_for(range).value_or(CallFrame());
      frame.caller = inner.stack;
      inner.end = std::min(inner.end, range.end);
      if (open.size() >= kMaxDepth) {
        open.push_back(inner);
        continue;
      }
      inner.stack = frames_.intern(trace_.frames, frame);
      inner.has_python |= !is_operator(frame);
      if (is_operator(frame)) {
        if (inner.runs != kNone)
          trace_.operator_runs[inner.runs].host_time -= inner.end - range.start;
        inner.runs = static_cast<Index>(trace_.operator_runs.size());
        trace_.operator_runs.push_back(
            {range.start, inner.end, 1, inner.end - range.start, range.thread, inner.stack});
      }
      open.push_back(inner);
    }
  }

  // What the collector has read comes first, and the ranges' frames go on top of that.
  StackId on_top_of(StackId base, const std::vector<Open>& open) {
    if (base == 0) return open.back().stack;
    for (const Open& range : std::span(open).first(std::min(open.size(), kMaxDepth))) {
      CallFrame frame = trace_.frames[range.stack];
      frame.caller = base;
      base = frames_.intern(trace_.frames, frame);
    }
    return base;
  }

  void complete(auto& row) {
    open_until(start_of(row));
    close_until(row.thread, start_of(row));
    const std::vector<Open>& open = threads_[row.thread].open;
    if (!open.empty()) row.stack = on_top_of(row.stack, open);
  }

  TraceDraft& trace_;
  Interner& strings_;
  Interner& frames_;
  std::unordered_map<std::uint64_t, std::optional<CallFrame>> parsed_;  // by name and kind
  std::vector<const Range*> chosen_;
  std::size_t next_ = 0;
  std::vector<ThreadRanges> threads_;
};

}  // namespace

void add_stacks_from_ranges(TraceDraft& trace, Interner& strings, Interner& frames) {
  RangeWalk(trace, strings, frames).run();
}

}  // namespace warptrace
