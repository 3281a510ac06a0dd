#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace warptrace {

// Which named ranges each GPU operation belongs to. That is decided at its launch, by:
//  - the ranges open on the launching thread, and start/end ranges anywhere in the process;
//  - the ranges open on the main thread, so that a training step includes the backward pass that
//    another thread launches. A thread that has ranges of the same name goes by its own;
//  - for a node of a graph, also the ranges that were opened while the graph was captured.
class RangeAttribution {
 public:
  explicit RangeAttribution(const Trace& trace);

  // Operations that belong to the same names share a context. Context 0 has no names.
  Index context_of(const Operation& operation);
  const std::vector<StringId>& names_in(Index context) const { return *contexts_[context]; }

 private:
  Index intern(std::vector<StringId> names);
  void attribute_calls();
  void attribute_graph_nodes();

  const Trace& trace_;
  std::map<std::vector<StringId>, Index> context_by_names_;
  std::vector<const std::vector<StringId>*> contexts_;
  std::vector<Index> context_of_call_;
  std::map<std::pair<Index, std::uint64_t>, Index> context_of_node_;  // by process and id
  std::map<std::pair<Index, Index>, Index> unions_;
};

}  // namespace warptrace
