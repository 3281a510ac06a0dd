#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/stacks/source_line.h"
#include "trace/trace.h"

namespace warptrace {

using TimeByStack = std::unordered_map<StackId, Time>;

// In the same proportions, adding up to `sum`.
TimeByStack rescaled(TimeByStack stacks, Time sum);

// Which line and which operator each stack stands for. Its line is the innermost frame of the
// user's own code, and without one the innermost frame that has a name.
class CallSites {
 public:
  // It does not read the trace's operations, so it also serves any selection of them.
  explicit CallSites(const Trace& trace);

  // That of its launch or, for a node of a graph, of its capture.
  StackId stack_of(const Operation& operation) const {
    const StackId captured = node_stacks_.empty() ? 0 : stack_of_node(operation);
    return captured != 0 || operation.call == kNone ? captured : trace_.calls[operation.call].stack;
  }

  // An index into lines(), or kNone.
  Index line_of(StackId stack) const { return sites_[sites_[stack].frame].line; }
  const std::vector<SourceLine>& lines() const { return lines_; }

  StringId operator_of(StackId stack) const { return sites_[stack].innermost_operator; }
  StringId forward_operator_of(StackId stack) const { return sites_[stack].forward_operator; }
  bool is_in_backward_pass(StackId stack) const { return sites_[stack].is_backward; }
  bool is_in_torch_allocator(StackId stack) const { return sites_[stack].is_in_torch_allocator; }
  bool is_users(StackId frame) const {
    return sites_[frame].frame == frame && sites_[frame].rank >= Rank::kUsersNative;
  }

  // The lines of those stacks, the one with the most time first.
  std::vector<LineShare> places(const TimeByStack& times) const;

  // The innermost frame of a package that lies within the user's line, or kNone. The frameworks'
  // own wrappers say no more than the operator does.
  Index package_line_in(StackId stack) const;

  // With its function's name made readable.
  SourceLine describe(StackId frame) const;

 private:
  // How well a frame tells the user where to look.
  enum class Rank : std::uint8_t {
    kNothing,
    kProgramsFunction,
    kPython,
    kUsersNative,
    kUsersPython
  };

  struct Site {
    StackId frame = 0;   // the stack's best
    Index line = kNone;  // if this frame is some stack's best
    StringId innermost_operator = 0;
    StringId forward_operator = 0;
    Rank rank = Rank::kNothing;
    bool is_backward = false;
    bool is_in_torch_allocator = false;
  };
  class Ranker;

  void add_graph_nodes();
  StackId stack_of_node(const Operation& operation) const;
  std::optional<SourceLine> telling_caller(StackId frame) const;

  const Trace& trace_;
  std::vector<Site> sites_;  // by stack
  std::vector<SourceLine> lines_;
  std::map<std::pair<Index, std::uint64_t>, StackId> node_stacks_;  // by process and id
};

}  // namespace warptrace
