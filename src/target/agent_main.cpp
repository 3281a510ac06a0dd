// warptrace-agent: what has to run next to the GPU, in a process of its own.
#include <string_view>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "target/selftest.h"
#if __has_include("target/probe/probe_command.h")
#include "target/probe/probe_command.h"
#define WARPTRACE_HAS_PROBE
#endif

int main(int argc, char** argv) try {
  using namespace warptrace;
#ifdef WARPTRACE_HAS_PROBE
  if (argc >= 2 && std::string_view(argv[1]) == "probe")
    return run_probe_command({argv + 2, argv + argc});
#endif
  if (argc != 2 || std::string_view(argv[1]) != "selftest") {
    tell_user("this is a helper program. Run warptrace instead.");
    return 2;
  }
  const auto print = [](std::string_view line) {
    write_output(Output::kStdout, concat(line, "\n"));
  };
  return run_selftest(print) ? 0 : 1;
} catch (const warptrace::Error& error) {
  warptrace::tell_user(error.with_fix());
  return 1;
}
