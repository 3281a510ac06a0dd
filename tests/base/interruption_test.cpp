#include "base/interruption.h"

#include <gtest/gtest.h>

#include "base/lazy.h"
#include "base/parallel.h"

namespace warptrace {
namespace {

TEST(Interruption, StopsBothThreadsBeforeTheirNextTasks) {
  InterruptFlag flag = false;
  const InterruptibleScope scope(&flag);
  std::atomic<int> started = 0;
  const std::vector<std::function<void()>> tasks(100, [&] {
    if (++started == 2) flag = true;
    while (!flag) {
    }
  });
  EXPECT_THROW(run_in_parallel(tasks), Interrupted);
  EXPECT_EQ(started, 2);
}

TEST(Interruption, LeavesALazyValueForTheNextAttempt) {
  const Lazy<int> value;
  const InterruptFlag flag = true;
  {
    const InterruptibleScope scope(&flag);
    EXPECT_THROW(value.get(1), Interrupted);
  }
  EXPECT_EQ(value.get(2), 2);
}

}  // namespace
}  // namespace warptrace
