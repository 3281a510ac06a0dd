#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Which rows of Trace::ranges each GPU operation belongs to: those that applied to the launching
// thread at its launch (see OpenRanges) and, for a node of a graph, those that were opened while
// the graph was captured.
class RangeInstances {
 public:
  // A list of ranges, as a path in a tree that all lists share. 0 is the empty one.
  using Path = Index;

  // Operations with equal memberships belong to the same ranges.
  struct Membership {
    Path launch = 0;
    Path capture = 0;
    bool operator==(const Membership&) const = default;
  };

  // It does not read the trace's operations, so it also serves any selection of them.
  explicit RangeInstances(const Trace& trace);

  Membership of(const Operation& operation) const;
  Path of_call(Index call) const;

  // Calls visit(index of a range), from the innermost outwards.
  void for_each(Path path, const auto& visit) const {
    for (; path != 0; path = parents_[path - 1]) visit(range_at(path));
  }

 private:
  // Calls in a row mostly have the same path, so only its changes are stored.
  struct CallBlock {
    std::uint64_t changes = 0;  // a bit for each of 64 calls
    Index changes_before = 0;
  };

  Index range_at(Path path) const {
    return path <= trace_.ranges.size() ? path - 1 : repeats_[path - 1 - trace_.ranges.size()];
  }
  Path extend(Path parent, Index range);
  Path path_for(std::span<const Index> ranges, std::vector<Path>& previous);
  void add_calls();
  void add_graph_nodes();

  const Trace& trace_;
  // Node n + 1 stands for range n. A range that has several parents gets further nodes after those.
  Table<Path> parents_;
  Table<Index> repeats_;  // the ranges of those further nodes
  Table<CallBlock> call_blocks_;
  Table<Path> changed_paths_;
  std::map<std::pair<Index, std::uint64_t>, Path> path_of_node_;  // by process and id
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
