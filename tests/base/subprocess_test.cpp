#include "process/subprocess.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "process/windows_command_line.h"

namespace warptrace {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Time kAmple = 60 * kSecond;

Command script(const std::string& text) { return {.words = {"sh", "-c", text}}; }

int code_of(const std::optional<ExitStatus>& status) { return status ? status->code : -1; }

TEST(Subprocess, CapturesBothStreamsInItsFolderAndEnvironment) {
  Command command = script("pwd; echo \"$WORD\" >&2; exit 7");
  command.environment = {{"WORD", "a b"}};
  command.directory = "/";
  const Captured result = run_and_capture(command, kAmple);
  EXPECT_EQ(result.output, "/\n");
  EXPECT_EQ(result.errors, "a b\n");
  EXPECT_EQ(code_of(result.status), 7);
}

TEST(Subprocess, AFullStderrDoesNotBlockTheCapture) {
  const Captured result = run_and_capture(script("head -c 999999 /dev/zero >&2; echo end"), kAmple);
  EXPECT_EQ(result.errors.size(), 999999U);
  EXPECT_EQ(result.output, "end\n");
}

TEST(Subprocess, IsKilledAtItsLimit) {
  Subprocess sleeper(script("sleep 999"));
  EXPECT_FALSE(capture(sleeper, 10 * kMillisecond).status);
  EXPECT_EQ(code_of(sleeper.wait(kAmple)), 137);
}

TEST(Subprocess, ADaemonThatKeepsThePipeIsNotWaitedForButCanBeEnded) {
  Subprocess starter(script("sleep 999 & echo $!"));
  const Captured result = capture(starter, kAmple);
  ASSERT_TRUE(result.succeeded());
  const std::uint32_t daemon = parse_number<std::uint32_t>(trim(result.output)).value_or(0);
  EXPECT_TRUE(process_is_alive(daemon));
  starter.signal(Signal::kKill, Reach::kJob);
  for (int left = 6000; left > 0 && process_is_alive(daemon); --left) sleep_for(10 * kMillisecond);
  EXPECT_FALSE(process_is_alive(daemon));
}

TEST(Subprocess, WritingToOneThatHasEndedFailsWithoutASignal) {
  Subprocess reader({.words = {"head", "-c", "1"}}, {.input = Streams::Kind::kPipe});
  EXPECT_FALSE(reader.write(std::string(1 << 20, 'x')));
  EXPECT_EQ(capture(reader, kAmple).output, "x");
}

TEST(Subprocess, ATerminalHasItsSizeAndCarriesBothStreams) {
  Subprocess program(script("stty size; echo error >&2"), {.input = Streams::Kind::kTerminal,
                                                           .output = Streams::Kind::kTerminal,
                                                           .error = Streams::Kind::kTerminal,
                                                           .window = {132, 50}});
  EXPECT_EQ(capture(program, kAmple).output, "50 132\nerror\n");
}

TEST(Subprocess, SaysWhyItCannotStart) {
  const auto start = [](const Command& command) { return [=] { Subprocess{command}; }; };
  EXPECT_THAT(start({.words = {"sh"}, .environment = {{"PATH", "/nowhere"}}}),
              ThrowsMessage<Error>(HasSubstr("cannot run sh: no such program")));
  EXPECT_THAT(start({.words = {"sh"}, .directory = "/nowhere"}),
              ThrowsMessage<Error>(HasSubstr("cannot enter /nowhere")));
}

TEST(WindowsCommandLine, DoublesOnlyTheBackslashesBeforeAQuote) {
  EXPECT_EQ(windows_command_line({R"(C:\a\b)", "", R"(a b\)", R"(x\"y)", "*"}),
            R"(C:\a\b "" "a b\\" "x\\\"y" "*")");
}

}  // namespace
}  // namespace warptrace
