#pragma once

#include <cstddef>
#include <unordered_set>
#include <vector>

#include "analysis/stacks/call_sites.h"

namespace warptrace {

// Tells the passes through a program's own loops apart, with or without steps: one ends where the
// program moves on to another of its lines outside the model.
class LoopPasses {
 public:
  LoopPasses(const Trace& trace, const CallSites& sites, Time until);

  // The stack up to where it enters a model or an optimizer.
  StackId in_loop(StackId stack) const { return places_[stack].in_loop; }
  bool has_backward_pass(StackId stack) const { return with_backward_.contains(in_loop(stack)); }
  // As opposed to building or loading a model.
  bool may_be_repeated(StackId stack) const {
    return places_[stack].runs_model || places_[stack].is_users_own;
  }

  // The number of the pass in which that stack allocated.
  std::size_t pass_at(Index process, StackId stack, Time time) const;

 private:
  struct Place {
    StackId in_loop = 0;
    bool is_python = false;
    bool is_in_model = false;
    bool builds_model = false;
    bool runs_model = false;
    bool is_users_own = false;  // no package's frame lies on top
  };
  struct Borders {
    std::vector<Time> times;
    std::vector<Time> after_model_runs;
    bool is_in_model_run = false;
    StackId last = 0;
    bool has_computed = false;  // since the last border
  };

  void add_frame(const Trace& trace, const CallSites& sites, StackId stack);
  void add_event(Index process, Time time, StackId stack, bool computes);

  std::vector<Place> places_;  // by stack
  std::unordered_set<StackId> with_backward_;
  std::vector<Borders> borders_;  // by process
};

}  // namespace warptrace
