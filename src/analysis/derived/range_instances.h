#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analysis/derived/open_ranges.h"
#include "analysis/derived/start_end_ranges.h"
#include "trace/trace.h"

namespace warptrace {

// Which rows of Trace::ranges each GPU operation belongs to: those that applied to the launching
// thread at its launch (see OpenRanges and StartEndRanges) and, for a node of a graph, those that
// were opened while the graph was captured.
class RangeInstances {
 public:
  // A list of ranges, as a node in a tree that all lists share. 0 is the empty one.
  using Node = Index;

  // The ranges from a node to the root, and the start/end ranges of a moment.
  struct Path {
    Node node = 0;
    StartEndRanges::Moment moment;
    bool operator==(const Path&) const = default;
  };

  // Operations with equal memberships belong to the same ranges.
  struct Membership {
    Path launch;
    Path capture;
    bool operator==(const Membership&) const = default;
  };

  // It does not read the trace's operations, so it also serves any selection of them.
  explicit RangeInstances(const Trace& trace);

  Membership of(const Operation& operation) const;
  Path of_call(Index call) const;

  // Calls visit(index of a range) from the innermost outwards, for as long as that returns true.
  void visit_while(Path path, const auto& visit) const {
    bool goes_on = true;
    const auto visit_nodes_inside = [&](Index outer) {
      for (; goes_on && path.node != 0; path.node = parents_[path.node - 1]) {
        const Index range = range_at(path.node);
        if (outer != kNone && outer_first_key(trace_, range) < outer_first_key(trace_, outer))
          break;
        goes_on = visit(range);
      }
    };
    start_end_.visit_while(path.moment, [&](Index range) {
      visit_nodes_inside(range);
      return goes_on = goes_on && visit(range);
    });
    visit_nodes_inside(kNone);
  }

  // The same for all of them, which may be thousands. Sums and searches go through start_end().
  void for_each(Path path, const auto& visit) const {
    visit_while(path, [&visit](Index range) {
      visit(range);
      return true;
    });
  }

  // By range, whether any of the operations belongs to it.
  std::vector<bool> ranges_holding(std::span<const Operation> operations) const;

  const StartEndRanges& start_end() const { return start_end_; }

 private:
  // Calls in a row mostly have the same path, so only its changes are stored.
  struct CallBlock {
    std::uint64_t changes = 0;  // a bit for each of 64 calls
    Index changes_before = 0;
  };

  Index range_at(Node node) const {
    return node <= trace_.ranges.size() ? node - 1 : repeats_[node - 1 - trace_.ranges.size()];
  }
  Node extend(Node parent, Index range);
  Node path_for(std::span<const Index> ranges, std::vector<Node>& previous);
  void add_calls();
  void add_graph_nodes();

  const Trace& trace_;
  StartEndRanges start_end_;
  // Node n + 1 stands for range n. A range that has several parents gets further nodes after those.
  Table<Node> parents_;
  Table<Index> repeats_;  // the ranges of those further nodes
  Table<CallBlock> call_blocks_;
  Table<Node> changed_paths_;
  std::map<std::pair<Index, std::uint64_t>, Node> path_of_node_;  // by process and id
};

// Totals go by name, and count an operation once even if it lies in several ranges of one name.
class RangesByName {
 public:
  RangesByName(const Trace& trace, const RangeInstances& instances)
      : trace_(trace), instances_(instances), is_listed_(trace.strings.size()) {}

  // The innermost range of each name. The list lasts until the next call.
  std::span<const Index> of(RangeInstances::Membership membership);

 private:
  const Trace& trace_;
  const RangeInstances& instances_;
  RangeInstances::Membership membership_;
  std::vector<Index> ranges_;
  std::vector<bool> is_listed_;  // by name
};

}  // namespace warptrace
