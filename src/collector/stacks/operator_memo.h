#pragma once

#include <cstdint>
#include <optional>

#include "collector/stacks/loop_memo.h"
#include "trace/records.h"

namespace warptrace {

// PyTorch takes about 0.3 us to tell of an operator, and runs ten for each launch. A loop repeats
// itself, so this learns which operators lie behind each call, and then lets the hook rest.
//
// A forward call is known by its Python stack, which is always read, and by its kernel. A backward
// one is known by all the forward lines that built the graph, the node at which the pass began, and
// all its kernels so far. Whatever has not been seen in just that way wakes the hook.
class OperatorMemo {
 public:
  struct Call {
    StackId python = 0;
    std::uint64_t what = 0;      // its kernel or which call it is, and its place in its line
    std::uint64_t sequence = 0;  // autograd's count of the nodes that its thread has made
    bool is_work = false;        // others, such as allocations, may come and go
    bool on_autograd_thread = false;
  };

  // Of the calling thread.
  struct History {
    StackId python;
    std::uint64_t what;
    std::uint64_t sequence;
  };

  // `observe` gives the stack with the operators that the hook has told of.
  StackId stack_for(const Call& call, History& history, const auto& observe) {
    const std::uint64_t key = key_for(call, history);
    const std::optional<StackId> known = stacks_.find(key);
    if (call.is_work) ++(is_hooked_ ? hooked_calls_ : unhooked_calls_);
    if (known && !can_trust_hook(call)) return *known;
    const StackId observed = observe();
    learn(call, key, known, observed);
    return observed;
  }

  // For what cannot be foreseen.
  void distrust() { foreseen_ = 0; }

  bool wants_hook() const { return is_hooked_; }

  // Even while the hook rests, the first operator of each backward pass has to be told of: it says
  // which loss the pass is for.
  bool awaits_root() const { return awaits_root_; }
  void note_backward(std::uint64_t sequence);

  struct Period {
    std::uint64_t hooked_calls = 0;
    std::uint64_t unhooked_calls = 0;
    bool is_typical = false;  // all its calls were hooked, and as foreseen
    bool has_misled = false;  // a stack that the memo may have given out turned out to differ
  };
  // To be called regularly, with the operators that were told of since the last time. It may
  // change wants_hook().
  Period end_period(Time length, std::uint64_t operator_runs);

 private:
  bool can_trust_hook(const Call& call) const {
    return has_settled_ && !(call.on_autograd_thread && has_missed_graph_);
  }
  std::uint64_t key_for(const Call& call, History& history);
  void learn(const Call& call, std::uint64_t key, std::optional<StackId> known, StackId observed);
  void wake();

  LoopMemo stacks_;
  std::uint64_t graph_ = 0;  // a hash of the forward lines, and then of the backward kernels
  StackId last_forward_ = 0;
  std::uint64_t last_sequence_ = 0;
  bool awaits_root_ = false;
  bool is_in_backward_pass_ = false;
  bool has_missed_graph_ = false;  // a part of it was built before the hook had settled

  bool is_hooked_ = true;
  // A hook that has just woken has missed the start of the open operators.
  bool has_settled_ = true;
  std::uint64_t passes_ = 0;    // backward ones since it woke
  std::uint64_t foreseen_ = 0;  // calls in a row that were as the memo said
  std::uint64_t must_foresee_ = 1000;
  std::uint64_t rest_left_ = 0;  // in calls
  bool has_rested_ = false;
  bool has_misled_ = false;
  std::uint64_t hooked_calls_ = 0;
  std::uint64_t unhooked_calls_ = 0;
};

}  // namespace warptrace
