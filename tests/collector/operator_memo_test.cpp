#include "collector/stacks/operator_memo.h"

#include <gtest/gtest.h>

namespace warptrace {
namespace {

// A training loop whose layers all use one kernel, so that only their lines tell them apart.
class TrainingLoop {
 public:
  // Returns how many of the step's calls got a wrong stack, as opposed to none.
  // The backward pass covers `count` layers, all by default, up to the one before `end`.
  int step(const std::vector<StackId>& lines, std::size_t end = 100, std::size_t count = 100) {
    int wrong = 0;
    std::vector<bool> was_seen;
    for (const StackId line : lines) {
      const bool is_hooked = was_seen.emplace_back(memo.wants_hook());
      const StackId stack = memo.stack_for({line, kKernel, ++sequence_, true, false}, forward_,
                                           [&] { return is_hooked ? line + kOperator : line; });
      wrong += stack != line + kOperator && stack != line ? 1 : 0;
      unknown += stack == line ? 1 : 0;
    }
    memo.note_backward(sequence_ - lines.size() + end - 1);
    for (std::size_t layer = end; layer-- > end - count;) {
      const StackId truth = lines[layer] + kBackward;
      const bool is_linked = was_seen[layer] && memo.wants_hook();
      const StackId stack = memo.stack_for({0, kKernel, 0, true, true}, backward_,
                                           [&] { return is_linked ? truth : 0; });
      wrong += stack != truth && stack != 0 ? 1 : 0;
      unknown += stack == 0 ? 1 : 0;
    }
    hooked_steps += memo.wants_hook() ? 1 : 0;
    if (++steps_ % 10 == 0)
      memo.end_period(100 * kMillisecond, memo.wants_hook() ? runs_a_period : 0);
    return wrong;
  }

  OperatorMemo memo;
  std::uint64_t runs_a_period = 30'000;
  int hooked_steps = 0;
  int unknown = 0;

 private:
  static constexpr std::uint64_t kKernel = 77;
  static constexpr StackId kOperator = 100;
  static constexpr StackId kBackward = 200;

  OperatorMemo::History forward_{};
  OperatorMemo::History backward_{};
  std::uint64_t sequence_ = 0;
  int steps_ = 0;
};

std::vector<StackId> layers_then(StackId head) {
  std::vector<StackId> lines(99, 1);
  lines.push_back(head);
  return lines;
}

TEST(OperatorMemo, LetsTheHookRestInALoopThatRepeats) {
  TrainingLoop loop;
  for (int step = 0; step < 3000; ++step) ASSERT_EQ(loop.step(layers_then(2)), 0);
  EXPECT_EQ(loop.unknown, 0);
  EXPECT_LT(loop.hooked_steps, 300);
}

TEST(OperatorMemo, KeepsTheHookWhereItCostsLittle) {
  TrainingLoop loop;
  loop.runs_a_period = 1000;
  for (int step = 0; step < 300; ++step) loop.step(layers_then(2));
  EXPECT_EQ(loop.hooked_steps, 300);
}

TEST(OperatorMemo, GivesTheSameKernelsOfAnotherGraphNoWrongLine) {
  TrainingLoop loop;
  for (int step = 0; step < 3000; ++step) {
    const StackId head = step < 100 ? 2 : 2 + static_cast<StackId>(step / 500 + step % 2);
    ASSERT_EQ(loop.step(layers_then(head)), 0) << step;
  }
  EXPECT_LT(loop.unknown, 3000 * 200 / 100);
}

TEST(OperatorMemo, TellsApartTwoLossesOfOneForwardPass) {
  std::vector<StackId> lines(100, 1);
  std::fill_n(lines.begin(), 50, 2);
  TrainingLoop loop;
  for (int step = 0; step < 600; ++step)
    ASSERT_EQ(loop.step(lines, step < 100 ? 100 : 50, 50), 0) << step;
  EXPECT_LT(loop.hooked_steps, 150);
}

TEST(OperatorMemo, OwnsUpWhenACheckContradictsItAndNeverRestsAgain) {
  OperatorMemo memo;
  OperatorMemo::History history{};
  int warnings = 0;
  for (int period = 0; period < 300; ++period) {
    for (int call = 0; call < 1000; ++call)
      memo.stack_for({.python = 1, .is_work = true}, history,
                     [&] { return period < 10 ? 2U : 3U; });
    warnings +=
        memo.end_period(100 * kMillisecond, memo.wants_hook() ? 30'000 : 0).has_misled ? 1 : 0;
  }
  EXPECT_EQ(warnings, 1);
  EXPECT_TRUE(memo.wants_hook());
}

}  // namespace
}  // namespace warptrace
