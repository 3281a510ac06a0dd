#include "debug/live/route.h"

#include <algorithm>

#include "base/terminal.h"
#include "base/text.h"

namespace warptrace {
namespace {

constexpr Time kPatience = 30 * kSecond;

// Two updates of one release say the same version, and a mismatch can hang, so ours comes first.
std::string matching_server(Machine& target, const DebugSurvey& here, const DebugSurvey& there) {
  const std::string& version = here.debugger.version;
  if (here.server.version == version && target.about().platform == own_platform()) {
    const std::string uploaded = target.upload(here.server.path);
    try {
      if (target.run_and_capture({.words = {uploaded, "--version"}}, kPatience).succeeded())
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

void check_live_debugging(const Machine& target, const DebugSurvey& there,
                          const std::vector<std::string>& target_words,
                          const std::vector<std::string>& program) {
  const auto with = [&](const std::string& option) {
    std::vector<std::string> options = target_words;
    options.push_back(option);
    return options;
  };
  const std::string crash = debug_command_line(with("--crash"), program);
  if (target.about().platform.is_windows()) {
    throw Error("NVIDIA has no cuda-gdb for native Windows programs",
                concat("To find the kernel that faults, run: ", crash,
                       "  To step through kernels on the same GPU, build for Linux and run: ",
                       debug_command_line(with("--wsl"), {})));
  }
  if (there.wsl == WslDebugging::kOff) {
    throw Error("Windows does not let WSL2 debug the GPU",
                concat("As an administrator there, run: reg add \"HKLM\\SOFTWARE\\NVIDIA "
                       "Corporation\\GPUDebugger\" /v EnableInterface /t REG_DWORD /d 1 /f  "
                       "Without that, this still works: ",
                       crash));
  }
}

Route choose_route(Machine& target, const DebugSurvey& here, const DebugSurvey& there,
                   DebuggerPlace place, const std::string& crash_command) {
  const std::string name = target.is_remote() ? target.about().label : "this machine";
  const bool tries_here = target.is_remote() && place != DebuggerPlace::kOnTarget;
  const bool tries_there = !target.is_remote() || place != DebuggerPlace::kHere;
  std::vector<std::string> lacks;
  if (tries_here && here.debugger.path.empty()) {
    lacks.emplace_back("this machine has no cuda-gdb");
  } else if (tries_here) {
    if (const std::string server = matching_server(target, here, there); !server.empty()) {
      return {here.debugger.path, server,
              concat("cuda-gdb ", here.debugger.version, " here, with its server on ", name)};
    }
    lacks.push_back(concat("no cuda-gdbserver ", here.debugger.version, " runs on ", name));
  }
  if (tries_there && !there.debugger.path.empty())
    return {there.debugger.path, "", concat("cuda-gdb ", there.debugger.version, " on ", name)};
  if (tries_there) lacks.push_back(concat(name, " has no cuda-gdb"));
  throw Error(
      join(lacks, ", and "),
      concat("It comes with the CUDA toolkit, or by: conda install -c conda-forge cuda-gdb  "
             "To find the kernel that faults without it, run: ",
             crash_command));
}

}  // namespace warptrace
