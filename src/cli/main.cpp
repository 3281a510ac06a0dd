#include <new>

#include "base/error.h"
#include "base/own_process.h"
#include "base/terminal.h"
#include "cli/closing_screen.h"
#include "cli/commands.h"
#include "cli/parser.h"

int main(int argc, char** argv) {
  using namespace warptrace;
  try {
    const std::vector<std::string> arguments = program_arguments(argc, argv);
    if (!arguments.empty() && arguments.front() == kClosingScreenJob)
      return run_closing_screen(arguments);
    std::vector<SubcommandEntry> commands;
    for (const auto make : {record_command, snapshot_command, report_command, view_command,
                            diff_command, export_command, monitor_command, doctor_command,
                            compat_command, env_command, selftest_command, debug_command})
      commands.push_back(make());
    return run_command_line(commands, arguments);
  } catch (const Error& error) {
    tell_user(error.with_fix());
  } catch (const std::bad_alloc&) {
    tell_user("out of memory. Use a machine with more, or record a shorter stretch.");
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
  return kExitUsage;
}
