#include "collector/stacks/operator_memo.h"

#include <algorithm>
#include <utility>

#include "base/hash_factor.h"

namespace warptrace {
namespace {

// The hook rests only where it would take more than a hundredth of the time.
constexpr Time kCostOfARun = 500;
// Then it wakes, to check the memo and to count and time the operators.
constexpr std::uint64_t kRestOverCheck = 40;
constexpr std::uint64_t kLongestCheck = 10'000;
constexpr std::uint64_t kPassesToRest = 5;

}  // namespace

std::uint64_t OperatorMemo::key_for(const Call& call, History& history) {
  const std::uint64_t own = mixed(mixed(0, call.python), call.what);
  if (call.on_autograd_thread) {
    if (!call.is_work) return mixed(graph_, own);
    if (!std::exchange(is_in_backward_pass_, true)) {
      graph_ = mixed(graph_, last_forward_);
      ++passes_;
    }
    return graph_ = mixed(graph_, own);
  }
  // One line of Python may run several operators.
  const std::uint64_t key = mixed(own, history.python == call.python ? history.what : 0);
  if (!call.is_work) return key;
  if (const std::uint64_t nodes = call.sequence - history.sequence; nodes != 0) {
    if (std::exchange(is_in_backward_pass_, false)) {
      graph_ = 0;
      has_missed_graph_ = false;
    }
    has_missed_graph_ |= !has_settled_;
    graph_ = mixed(mixed(graph_, call.python), nodes);
    last_sequence_ = call.sequence;
  }
  awaits_root_ = last_sequence_ != 0;
  if (call.python != 0) last_forward_ = call.python;
  history = {call.python, call.what, call.sequence};
  return key;
}

void OperatorMemo::note_backward(std::uint64_t sequence) {
  if (std::exchange(awaits_root_, false)) graph_ = mixed(graph_, last_sequence_ - sequence);
}

void OperatorMemo::learn(const Call& call, std::uint64_t key, std::optional<StackId> known,
                         StackId observed) {
  if (!can_trust_hook(call)) {
    if (!call.is_work || is_hooked_) return;
    // A program that keeps changing should keep the hook.
    must_foresee_ = std::min(2 * must_foresee_, LoopMemo::kMaxKeys);
    return wake();
  }
  if (call.is_work) foreseen_ = known == observed ? foreseen_ + 1 : 0;
  // A stack without operators was only incomplete.
  if (has_rested_ && known && known != observed && known != call.python &&
      observed != call.python && must_foresee_ != UINT64_MAX) {
    has_misled_ = true;
    must_foresee_ = UINT64_MAX;
  }
  if (known != observed) stacks_.set(key, observed);
}

void OperatorMemo::wake() {
  is_hooked_ = true;
  passes_ = foreseen_ = 0;
}

OperatorMemo::Period OperatorMemo::end_period(Time length, std::uint64_t operator_runs) {
  Period period{std::exchange(hooked_calls_, 0), std::exchange(unhooked_calls_, 0)};
  period.is_typical = has_settled_ && period.hooked_calls > 0 && foreseen_ > period.hooked_calls;
  period.has_misled = std::exchange(has_misled_, false);
  const bool is_costly = static_cast<Time>(operator_runs) * kCostOfARun > length / 100;
  if (!is_hooked_) {
    rest_left_ -= std::min(rest_left_, period.unhooked_calls);
    if (rest_left_ == 0) wake();
  } else if (!has_settled_) {
    has_settled_ = period.unhooked_calls == 0 && period.hooked_calls > 0;
  } else if (is_costly && period.is_typical && foreseen_ >= must_foresee_ &&
             (passes_ == 0 || passes_ >= kPassesToRest)) {
    is_hooked_ = has_settled_ = false;
    has_rested_ = true;
    rest_left_ = kRestOverCheck * std::min(foreseen_, kLongestCheck);
  }
  return period;
}

}  // namespace warptrace
