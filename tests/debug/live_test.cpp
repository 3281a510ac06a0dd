#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "debug/live/gdb_words.h"
#include "debug/live/route.h"

namespace warptrace {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct FakeTarget : Machine {
  const Description& about() const override { return description; }
  std::unique_ptr<RunningProgram> start(const Command& /*command*/,
                                        const Streams& /*streams*/) override {
    throw Error("its C library is too old");
  }
  std::unique_ptr<ForegroundProgram> start_in_foreground(const Command& /*command*/) override {
    return nullptr;
  }
  ExitStatus record(RecordRequest /*request*/, ChunkSink& /*sink*/,
                    const Announce& /*announce*/) override {
    return {};
  }
  std::string upload(const std::string& path) override { return path; }

  Description description{.label = "box", .platform = own_platform()};
};

std::string refusal(const auto& attempt) {
  try {
    attempt();
  } catch (const CannotDebug& error) {
    return error.with_fix() + join(error.commands, "\n");
  }
  return {};
}

TEST(Route, NeverPairsADebuggerWithAServerOfAnotherVersion) {
  FakeTarget box;
  const DebugSurvey here{.debugger = {"our-gdb", "13.2"}, .server = {"our-server", "13.2"}};
  const auto choose = [&](const DebugSurvey& there, DebuggerPlace place = {}) {
    const Route route = choose_route(box, here, there, place, "CRASH");
    return route.debugger + " " + route.server;
  };
  const DebugSurvey older{.debugger = {"its-gdb", "13.1"}, .server = {"its-server", "13.1"}};
  EXPECT_EQ(choose({.server = {"its-server", "13.2"}}), "our-gdb its-server");
  EXPECT_EQ(choose(older), "its-gdb ");
  EXPECT_THAT(refusal([&] { choose(older, DebuggerPlace::kHere); }),
              HasSubstr("cuda-gdbserver 13.2"));
  EXPECT_THAT(refusal([&] { choose({}); }),
              AllOf(HasSubstr("box has no cuda-gdb"), HasSubstr("CRASH")));
}

TEST(Route, NamesWhatWorksOnWindowsAndInWsl) {
  FakeTarget box;
  const auto check = [&](WslDebugging wsl) {
    return refusal([&] { check_live_debugging(box, {.wsl = wsl}, {"--host", "box"}, {"a b"}); });
  };
  EXPECT_EQ(check(WslDebugging::kOn) + check(WslDebugging::kUnreadable), "");
  EXPECT_THAT(check(WslDebugging::kOff), HasSubstr("reg add"));
  box.description.platform.os = OperatingSystem::kWin32;
  EXPECT_THAT(check(WslDebugging::kNotWsl),
              HasSubstr("warptrace debug --host box --crash -- 'a b'"));
}

TEST(MiWords, EveryByteComesBack) {
  std::string bytes;
  for (int value = 0; value < 256; ++value) bytes += {static_cast<char>(value), '7'};
  const std::string line = mi_quote(bytes) + " next";
  std::string_view rest = line;
  EXPECT_EQ(pop_mi_word(rest), bytes);
  EXPECT_EQ(pop_mi_word(rest), "next");
}

}  // namespace
}  // namespace warptrace
