#include "debug/live/route.h"

#include <algorithm>

#include "base/terminal.h"
#include "base/text.h"

namespace warptrace {
namespace {

constexpr Time kTimeout = 30 * kSecond;

// Two updates of one release say the same version, and a mismatch can hang, so ours comes first.
std::string matching_server(Machine& target, const DebugSurvey& here, const DebugSurvey& there,
                            Trial trial) {
  const std::string& version = here.debugger.version;
  if (here.server.version == version && target.about().platform == own_platform()) {
    if (trial == Trial::kAssumeThatItRuns) return here.server.path;
    const std::string uploaded = target.upload(here.server.path);
    try {
      if (target.run_and_capture({.words = {uploaded, "--version"}}, kTimeout).succeeded())
        return uploaded;
    } catch (const ConnectionLost&) {
      throw;
    } catch (const Error& error) {
      tell_user(concat("our cuda-gdbserver does not run there: ", error.what()));
    }
  }
  return there.server.version == version ? there.server.path : "";
}

}  // namespace

std::string debug_command_line(std::vector<std::string> options,
                               const std::vector<std::string>& program) {
  options.insert(options.begin(), {"warptrace", "debug"});
  return concat(shell_join(options), " -- ", program.empty() ? "PROGRAM" : shell_join(program));
}

std::string crash_command_line(std::vector<std::string> target_words,
                               const std::vector<std::string>& program) {
  target_words.emplace_back("--crash");
  return debug_command_line(std::move(target_words), program);
}

void check_live_debugging(const Machine& target, const DebugSurvey& there,
                          const std::vector<std::string>& target_words,
                          const std::vector<std::string>& program) {
  const std::string crash = crash_command_line(target_words, program);
  if (target.about().platform.is_windows()) {
    std::vector<std::string> in_wsl = target_words;
    in_wsl.emplace_back("--wsl");
    throw CannotDebug("NVIDIA has no cuda-gdb for native Windows programs",
                      "Find the kernel that faults, or step through a Linux build on the same GPU:",
                      {crash, debug_command_line(in_wsl, {})});
  }
  if (there.wsl == WslDebugging::kOff) {
    throw CannotDebug(
        "Windows does not let WSL2 debug the GPU",
        "Allow it as an administrator on Windows, or find the kernel that faults without that:",
        {R"(reg add "HKLM\SOFTWARE\NVIDIA Corporation\GPUDebugger" /v EnableInterface /t REG_DWORD /d 1 /f)",
         crash});
  }
}

Route choose_route(Machine& target, const DebugSurvey& here, const DebugSurvey& there,
                   DebuggerPlace place, const std::string& crash_command, Trial trial) {
  const std::string name = target.is_remote() ? target.about().label : "this machine";
  const bool tries_here = target.is_remote() && place != DebuggerPlace::kOnTarget;
  const bool tries_there = !target.is_remote() || place != DebuggerPlace::kHere;
  std::vector<std::string> lacks;
  if (tries_here && here.debugger.path.empty()) {
    lacks.emplace_back("this machine has no cuda-gdb");
  } else if (tries_here) {
    if (const std::string server = matching_server(target, here, there, trial); !server.empty()) {
      return {here.debugger.path, server,
              concat("cuda-gdb ", here.debugger.version, " here, with its server on ", name)};
    }
    lacks.push_back(concat("no cuda-gdbserver ", here.debugger.version, " runs on ", name));
  }
  if (tries_there && !there.debugger.path.empty())
    return {there.debugger.path, "", concat("cuda-gdb ", there.debugger.version, " on ", name)};
  if (tries_there) lacks.push_back(concat(name, " has no cuda-gdb"));
  throw CannotDebug(join(lacks, ", and "), "Install it, or find the kernel that faults without it:",
                    {"conda install -c conda-forge cuda-gdb", crash_command});
}

}  // namespace warptrace
