#include "target/stacks/thread_dump.h"

#include <gmock/gmock.h>
#include <sys/ptrace.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/paths.h"
#include "base/platform.h"
#include "base/system.h"
#include "base/text.h"
#include "process/subprocess.h"
#include "target/stacks/linux/proc_files.h"
#include "target/stacks/linux/thread_stop.h"

namespace warptrace {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int kUndisturbedStatus = 7;
constexpr Time kStuckTimeout = 60 * kSecond;

template <class Condition>
bool comes_true(const Condition& condition) {
  for (const Time end = monotonic_time() + kStuckTimeout; monotonic_time() < end;) {
    if (condition()) return true;
    sleep_for(kMillisecond);
  }
  return false;
}

// The text of each line of stuck_program.cpp on the stack, the innermost first.
std::vector<std::string> stuck_lines(const DumpedThread& thread) {
  std::vector<std::string> source = {""};
  std::ifstream file(WARPTRACE_SOURCE_DIR "/tests/target/stuck_program.cpp");
  for (std::string line; std::getline(file, line);) source.emplace_back(trim(line));
  std::vector<std::string> lines;
  for (const StackFrame& frame : thread.stack) {
    if (frame.file.ends_with("stuck_program.cpp")) lines.push_back(source.at(frame.line));
  }
  return lines;
}

// For each build of stuck_program.cpp.
class DumpedThreads : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (kAarch64) GTEST_SKIP() << "these need ptrace and the threads' own /proc, which qemu lacks";
  }

  void start(std::vector<std::string> threads) {
    threads.insert(threads.begin(), concat(WARPTRACE_STUCK_PROGRAMS "/stuck-", GetParam()));
    program_ = std::make_unique<Subprocess>(Command{.words = threads},
                                            Streams{.input = Streams::Kind::kPipe});
    ASSERT_EQ(program_->read(OutputPipe::kStdout, kStuckTimeout), "\n");
  }

  pid_t pid() const { return static_cast<pid_t>(program_->pid()); }

  std::uint32_t id_of(std::string_view name) const {
    for (const std::string& id : list_directory(concat("/proc/", pid(), "/task"))) {
      if (trim(read_proc_file(concat("/proc/", pid(), "/task/", id, "/comm"))) == name)
        return parse_number<std::uint32_t>(id).value_or(0);
    }
    return 0;
  }

  std::string task(std::string_view name) const {
    return concat("/proc/", pid(), "/task/", id_of(name));
  }

  bool reaches(std::string_view name, char letter) const {
    return comes_true([&] { return read_proc_stat(task(name)).state == letter; });
  }

  std::vector<DumpedThread> dump() const {
    static Symbolizer symbolizer;
    return dump_threads(program_->pid(), symbolizer);
  }

  DumpedThread dump(std::string_view name) const {
    const std::vector<DumpedThread> threads = dump();
    const auto found = std::ranges::find(threads, name, &DumpedThread::name);
    return found != threads.end() ? *found : DumpedThread{};
  }

  // False if the thread was not running just then.
  bool stop(std::string_view name, const std::function<void()>& meanwhile = [] {}) const {
    bool has_stopped = false;
    with_thread_stopped(task(name), id_of(name), monotonic_time() + kStuckTimeout,
                        [&](const Registers& /*registers*/) {
                          has_stopped = true;
                          meanwhile();
                        });
    return has_stopped;
  }

  void close_input() { program_->close_input(); }

  int finish() {
    close_input();
    return program_->wait(kStuckTimeout).value_or(ExitStatus{.code = -1}).code;
  }

 private:
  std::unique_ptr<Subprocess> program_;
};

INSTANTIATE_TEST_SUITE_P(Builds, DumpedThreads,
                         testing::Values("unoptimised", "optimised", "frame_pointers"),
                         [](const auto& build) { return build.param; });

TEST_P(DumpedThreads, NamesTheLinesOfADeadlock) {
  start({"left", "right"});
  ASSERT_TRUE(comes_true([&] {
    return std::ranges::count_if(dump(), [](const DumpedThread& thread) {
             return thread.state == ThreadState::kBlockedOnLock &&
                    std::ranges::count(stuck_lines(thread), "const std::lock_guard inner(second);");
           }) == 2;
  }));
  EXPECT_THAT(stuck_lines(dump("left")),
              ElementsAre(HasSubstr("inner(second)"), "lock_both(apples, pears);", "body();"));
  EXPECT_THAT(stuck_lines(dump("right")),
              ElementsAre(HasSubstr("inner(second)"), "lock_both(pears, apples);", "body();"));
  EXPECT_EQ(dump("left").id, id_of("left"));
  EXPECT_EQ(dump().size(), 3U);
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, FollowsASpinningThreadThroughAStrippedLibrary) {
  start({"spin"});
  DumpedThread thread;
  ASSERT_TRUE(comes_true([&] {
    thread = dump("spin");
    return thread.stack.size() > 1 && thread.stack[1].function == "spin_in_library";
  }));
  EXPECT_EQ(thread.state, ThreadState::kRunning);
  EXPECT_EQ(thread.stack[0], StackFrame{.module = "libstuck-library.so"});
  EXPECT_THAT(stuck_lines(thread), ElementsAre(HasSubstr("spin_in_library"), "body();"));
  EXPECT_EQ(read_proc_stat(task("spin")).state, 'R');
  EXPECT_THAT(read_proc_file(task("spin") + "/status"), HasSubstr("TracerPid:\t0\n"));
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, DoesNotWakeThreadsThatWait) {
  start({"sleep", "epoll", "sigwait"});
  for (const auto& [name, call, state] :
       {std::tuple("sleep", "nanosleep", ThreadState::kAsleep),
        std::tuple("epoll", "epoll_wait", ThreadState::kBlockedOnInput),
        std::tuple("sigwait", "sigtimedwait", ThreadState::kBlocked)}) {
    const std::string folder = task(name);
    ASSERT_TRUE(reaches(name, 'S'));
    ASSERT_TRUE(comes_true([&] { return where_thread_is_blocked(folder).has_value(); }));
    const std::string turns = turns_of_thread(folder);
    const DumpedThread thread = dump(name);
    EXPECT_EQ(thread.state, state);
    EXPECT_THAT(stuck_lines(thread), ElementsAre(HasSubstr(call), "body();"));
    EXPECT_EQ(turns_of_thread(folder), turns);
  }
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, CrossesSignalFramesAndAlloca) {
  start({"handler", "alloca"});
  ASSERT_TRUE(reaches("handler", 'S') && reaches("alloca", 'S'));
  const std::vector<std::string> lines = stuck_lines(dump("handler"));
  ASSERT_GE(lines.size(), 3U);
  EXPECT_THAT(std::vector({lines.front(), lines[lines.size() - 2], lines.back()}),
              ElementsAre(HasSubstr("pause()"), HasSubstr("raise(SIGUSR2)"), "body();"));
  EXPECT_THAT(stuck_lines(dump("alloca")),
              ElementsAre(HasSubstr("pause()"), HasSubstr("pause_with_buffer"), "body();"));
}

TEST_P(DumpedThreads, ReadsAThreadInUninterruptibleSleep) {
  start({"vfork"});
  ASSERT_TRUE(reaches("vfork", 'D'));
  const DumpedThread thread = dump("vfork");
  ASSERT_THAT(thread.stack, testing::Not(IsEmpty()));
  EXPECT_THAT(thread.stack[0].function, HasSubstr("vfork"));
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, LeavesAStoppedProcessStopped) {
  start({"spin"});
  kill(pid(), SIGSTOP);
  ASSERT_TRUE(reaches("spin", 'T'));
  const DumpedThread thread = dump("spin");
  EXPECT_EQ(thread.state, ThreadState::kBlocked);
  EXPECT_THAT(stuck_lines(thread), Contains(HasSubstr("spin_in_library")));
  EXPECT_EQ(read_proc_stat(task("spin")).state, 'T');
  kill(pid(), SIGCONT);
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, GivesNoStackForARunningThreadThatIsBeingDebugged) {
  start({"spin"});
  std::thread([&] {
    ASSERT_EQ(ptrace(PTRACE_SEIZE, id_of("spin"), nullptr, nullptr), 0);
    const DumpedThread thread = dump("spin");
    EXPECT_EQ(thread.state, ThreadState::kRunning);
    EXPECT_THAT(thread.stack, IsEmpty());
  }).join();
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, StoppingAThreadFailsNoCallAndLosesNoSignal) {
  for (const char* name : {"poll", "signals"}) {
    start({name});
    int stops = 0;
    EXPECT_TRUE(comes_true([&] {
      stops += stop(name) ? 1 : 0;
      return stops == 50 || id_of(name) == 0;
    }));
    EXPECT_EQ(finish(), kUndisturbedStatus) << name;
  }
}

TEST_P(DumpedThreads, KeepsTheStatusOfAProgramThatExitsMeanwhile) {
  start({"spin"});
  const std::string spinner = task("spin");
  ASSERT_TRUE(stop("spin", [&] {
    close_input();
    EXPECT_TRUE(comes_true([&] { return read_proc_stat(spinner).state == 'Z'; }));
  }));
  ASSERT_TRUE(comes_true([&] { return read_proc_stat(concat("/proc/", pid())).state == 'Z'; }));
  EXPECT_THAT(dump(), ElementsAre(testing::Field(&DumpedThread::stack, IsEmpty())));
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST_P(DumpedThreads, LeavesNoThreadStoppedIfWeAreKilled) {
  start({"spin"});
  EXPECT_EXIT(stop("spin", [] { std::raise(SIGKILL); }), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(reaches("spin", 'R'));
  EXPECT_EQ(finish(), kUndisturbedStatus);
}

TEST(ThreadDumpOfNothing, HasNoThreads) {
  Symbolizer symbolizer;
  EXPECT_THAT(dump_threads(INT32_MAX, symbolizer), IsEmpty());
}

}  // namespace
}  // namespace warptrace
