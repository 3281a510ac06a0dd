// warptrace-agent: what has to run next to the GPU, in a process of its own.
#include <algorithm>
#include <string_view>

#include "base/error.h"
#include "base/own_process.h"
#include "base/terminal.h"
#include "base/text.h"
#include "target/agent/jobs.h"
#include "target/debug/debug_command.h"
#include "target/probe/probe_command.h"
#include "target/selftest.h"

namespace warptrace {
namespace {

int selftest(const agent::Arguments& /*arguments*/) {
  const auto print = [](std::string_view line) { print_result(concat(line, "\n")); };
  return run_selftest(print) ? 0 : 1;
}

int run_job(const agent::Arguments& arguments) {
  constexpr std::pair<std::string_view, int (*)(const agent::Arguments&)> kJobs[] = {
      {"probe", run_probe_command},    {"debug", run_debug_command},
      {"serve", agent::serve},         {"record", agent::record},
      {"sample", agent::sample},       {"receive", agent::receive},
      {"selftest", selftest},          {"cupti-needs", agent::cupti_needs},
      {"try-cupti", agent::try_cupti}, {"snapshot", agent::snapshot}};
  for (const auto& [name, run] : kJobs) {
    if (!arguments.empty() && arguments.front() == name)
      return run({arguments.begin() + 1, arguments.end()});
  }
  tell_user("this is a helper program. Run warptrace instead.");
  return 2;
}

}  // namespace
}  // namespace warptrace

int main(int argc, char** argv) try {
  return warptrace::run_job(warptrace::program_arguments(argc, argv));
} catch (const warptrace::Error& error) {
  warptrace::tell_user(error.with_fix());
  return 1;
}
