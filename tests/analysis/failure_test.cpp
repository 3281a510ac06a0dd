#include <gtest/gtest.h>

#include "base/text.h"
#include "report/text_report.h"
#include "support/simulated_program.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// A program that has run 50 steps of 5 ms under the recorder.
class FailureTest : public testing::Test {
 protected:
  FailureTest() { work(50); }

  void work(int steps) {
    for (int step = 0; step < steps; ++step)
      program.run(program.kernel(5000, "a"), 2 * kMs)
          .run(program.kernel(5000, "b"), 3 * kMs)
          .sync();
  }

  void fail_call(std::string_view name, std::uint32_t result) {
    program.call(name).sketch.rows().calls.back().result = result;
  }

  void note(std::string_view key, std::string_view value) {
    recorder.rows().properties.push_back({recorder.string(key), recorder.string(value)});
  }

  // `ending` is a signal's name or an exit status. A signal ends it without a last flush, unless
  // it is handled.
  Report end(std::string_view ending, Time after = kMs, bool is_handled = false) {
    const bool is_signal = ending.starts_with("SIG");
    recorder.rows().identities[0].role = Role::kRecorder;
    note(is_signal ? property::kExitSignal : property::kExitStatus, ending);
    recorder.rows().samples.push_back(
        {.time = program.now + after, .stream = recorder.stream({.device = 0})});
    TraceBuilder builder;
    for (Batch batch : {program.sketch.batch(!is_signal || is_handled), recorder.batch()})
      builder.add(batch);
    return make_report(TraceView(std::move(builder).finish()));
  }

  static std::string_view id_of(const Report& report) {
    EXPECT_EQ(report.verdict.id == "failed", report.failure.has_value());
    return report.failure.value_or(RunFailure()).id;
  }

  static std::string fix_of(const Report& report) {
    return report.failure.value_or(RunFailure()).fix;
  }

  Program program;
  Sketch recorder{2};
};

TEST_F(FailureTest, ANonZeroExitComesBeforeEverythingElse) {
  const Report report = end("3");
  EXPECT_EQ(id_of(report), "exit-status");
  EXPECT_TRUE(first_screen(report, {})
                  .starts_with("Failed: exit-status. The program exited with status 3."));
}

TEST_F(FailureTest, AWindowCannotTellThatNoCallShowsWhy) {
  note(property::kWindow, "--duration 1s");
  EXPECT_TRUE(fix_of(end("3")).starts_with("Only a part of the run was recorded"));
}

TEST_F(FailureTest, ACrashIsOne) { EXPECT_EQ(id_of(end("SIGSEGV")), "exit-status"); }

TEST_F(FailureTest, ABusyProgramThatIsStoppedHasNotFailed) {
  EXPECT_EQ(end("SIGTERM", 300 * kMs).verdict.id, "healthy");
}

TEST_F(FailureTest, ASlowShutdownAfterControlCIsNoHang) {
  EXPECT_EQ(id_of(end("SIGINT", 4 * kSecond, true)), "");
}

TEST_F(FailureTest, ASilenceOfManyStepsBeforeAKillIsAHang) {
  EXPECT_EQ(id_of(end("SIGTERM", 4 * kSecond)), "host-hang");
}

TEST_F(FailureTest, AHangWhoseThreadsAreSavedNeedsNoDebugger) {
  recorder.rows().thread_stacks.push_back(
      {.time = program.now + 4 * kSecond, .thread = recorder.thread(7), .pid = 7});
  const std::string fix = fix_of(end("SIGTERM", 4 * kSecond));
  EXPECT_NE(fix.find("this snapshot's threads"), std::string::npos) << fix;
}

TEST_F(FailureTest, ASilenceThatEarlierStepsHadTooIsNoHang) {
  program.now += 3 * kSecond;
  work(50);
  EXPECT_EQ(id_of(end("SIGTERM", 4 * kSecond)), "");
}

TEST_F(FailureTest, LongHostWorkBeforeANormalExitIsNoHang) {
  EXPECT_EQ(id_of(end("0", 60 * kSecond)), "");
}

TEST_F(FailureTest, AnAllocationThatFailsLastIsOutOfMemory) {
  fail_call("cudaMalloc", 2);
  EXPECT_EQ(id_of(end("1")), "out-of-memory");
}

TEST_F(FailureTest, AnAllocationThatItRecoversFromIsNotTheCause) {
  fail_call("cudaMalloc", 2);
  work(20);
  EXPECT_EQ(id_of(end("1")), "exit-status");
}

TEST_F(FailureTest, AGpuFaultCountsEvenIfTheProgramIgnoresIt) {
  fail_call("cudaDeviceSynchronize", 700);
  EXPECT_EQ(id_of(end("0")), "gpu-fault");
}

}  // namespace
}  // namespace warptrace
