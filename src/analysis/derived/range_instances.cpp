#include "analysis/derived/range_instances.h"

#include <algorithm>
#include <bit>

#include "trace/call_kind.h"

namespace warptrace {
namespace {

constexpr Index kCallsPerBlock = 64;

// For each process, when its graph captures began.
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

RangeInstances::RangeInstances(const Trace& trace) : trace_(trace), start_end_(trace) {
  if (trace.ranges.empty() || trace.calls.empty()) return;
  parents_.resize(trace.ranges.size());
  std::ranges::fill(parents_, kNone);
  add_calls();
  if (!trace.graph_nodes.empty()) add_graph_nodes();
}

RangeInstances::Node RangeInstances::extend(Node parent, Index range) {
  if (parents_[range] == kNone) parents_[range] = parent;
  if (parents_[range] == parent) return range + 1;
  repeats_.push_back(range);
  parents_.push_back(parent);
  return static_cast<Node>(parents_.size());
}

// `previous` has the nodes of the thread's last path, whose start is usually the same.
RangeInstances::Node RangeInstances::path_for(std::span<const Index> ranges,
                                              std::vector<Node>& previous) {
  const auto range_of = [this](Node node) { return range_at(node); };
  const auto [added, stale] = std::ranges::mismatch(ranges, previous, {}, {}, range_of);
  previous.erase(stale, previous.end());
  for (const Index range : std::span(added, ranges.end()))
    previous.push_back(extend(previous.empty() ? 0 : previous.back(), range));
  return previous.empty() ? 0 : previous.back();
}

void RangeInstances::add_calls() {
  struct ThreadPath {
    std::uint64_t version = 0;
    Node path = 0;
    std::vector<Node> nodes;
  };
  std::vector<ThreadPath> threads(trace_.threads.size());
  OpenRanges open(trace_);
  std::vector<Index> ranges;
  Node last = 0;
  changed_paths_.push_back(last);
  for (Index index = 0; index < trace_.calls.size(); ++index) {
    const Call& call = trace_.calls[index];
    ThreadPath& thread = threads[call.thread];
    const std::uint64_t version = open.advance(call.thread, call.start);
    if (std::exchange(thread.version, version) != version) {
      open.list(call.thread, -kForever, ranges);
      thread.path = path_for(ranges, thread.nodes);
    }
    if (index % kCallsPerBlock == 0)
      call_blocks_.push_back({.changes_before = static_cast<Index>(changed_paths_.size() - 1)});
    if (std::exchange(last, thread.path) == thread.path) continue;
    call_blocks_[index / kCallsPerBlock].changes |= std::uint64_t{1} << (index % kCallsPerBlock);
    changed_paths_.push_back(last);
  }
}

void RangeInstances::add_graph_nodes() {
  const std::vector<std::vector<Time>> captures = capture_starts(trace_);
  OpenRanges open(trace_);
  std::vector<Index> ranges;
  std::vector<Node> nodes;
  for (const GraphNode& node : trace_.graph_nodes) {
    const Index process = trace_.process_of(node);
    Node path = 0;
    if (node.copy_of != 0) {
      const auto original = path_of_node_.find({process, node.copy_of});
      if (original != path_of_node_.end()) path = original->second;
    } else if (const auto after = std::ranges::upper_bound(captures[process], node.time);
               after != captures[process].begin()) {
      // A range around the whole capture, such as "set-up", is not what the replays are doing.
      open.advance(node.thread, node.time);
      open.list(node.thread, *(after - 1), ranges);
      start_end_.add_open(node.thread, node.time, *(after - 1), ranges);
      path = path_for(ranges, nodes);
    }
    if (path != 0) path_of_node_[{process, node.id}] = path;
  }
}

RangeInstances::Path RangeInstances::of_call(Index call) const {
  if (call == kNone || call_blocks_.empty()) return {};
  const CallBlock& block = call_blocks_[call / kCallsPerBlock];
  const std::uint64_t up_to_call = block.changes << (kCallsPerBlock - 1 - call % kCallsPerBlock);
  return {changed_paths_[block.changes_before + static_cast<Index>(std::popcount(up_to_call))],
          start_end_.moment_of(trace_.calls[call])};
}

RangeInstances::Membership RangeInstances::of(const Operation& operation) const {
  Membership membership{.launch = of_call(operation.call)};
  if (path_of_node_.empty()) return membership;
  const auto node =
      path_of_node_.find({trace_.process_of(operation), trace_.work_of(operation).graph_node});
  if (node != path_of_node_.end()) membership.capture.node = node->second;
  return membership;
}

std::vector<bool> RangeInstances::ranges_holding(std::span<const Operation> operations) const {
  std::vector<bool> holds(trace_.ranges.size());
  std::vector<bool> is_visited(parents_.size());
  std::vector<StartEndRanges::Moment> moments(1);
  for (const Operation& operation : operations) {
    const auto [launch, capture] = of(operation);
    if (launch.moment != moments.back()) moments.push_back(launch.moment);
    for (Node node : {launch.node, capture.node}) {
      for (; node != 0 && !is_visited[node - 1]; node = parents_[node - 1]) {
        is_visited[node - 1] = true;
        holds[range_at(node)] = true;
      }
    }
  }
  start_end_.mark(moments, holds);
  return holds;
}

std::span<const Index> RangesByName::of(RangeInstances::Membership membership) {
  if (std::exchange(membership_, membership) == membership) return ranges_;
  for (const Index range : ranges_) is_listed_[trace_.ranges[range].name] = false;
  ranges_.clear();
  for (const RangeInstances::Path path : {membership.capture, membership.launch}) {
    instances_.for_each(path, [this](Index range) {
      auto is_listed = is_listed_[trace_.ranges[range].name];
      if (!is_listed) ranges_.push_back(range);
      is_listed = true;
    });
  }
  return ranges_;
}

}  // namespace warptrace
