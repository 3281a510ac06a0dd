#include "target/debug/survey.h"

#include <algorithm>

#include "base/file.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "process/subprocess.h"
#include "target/debug/tools.h"

namespace warptrace {
namespace {

constexpr Time kTimeout = 20 * kSecond;

// The debugger and its server word it differently, but both name CUDA's version and then GDB's.
std::string version_in(std::string_view printed) {
  std::vector<std::string> versions;
  for (const std::string_view row : split(printed, '\n')) {
    for (const std::string_view word : split(trim(row), ' ')) {
      const std::vector<std::string_view> parts = split(word, '.');
      if (parts.size() >= 2 && parse_number<int>(parts[0]) && parse_number<int>(parts[1]))
        versions.emplace_back(word);
    }
  }
  versions.resize(std::min<std::size_t>(versions.size(), 2));
  return join(versions, " on GDB ");
}

DebugTool first_that_runs(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    try {
      const Captured run = run_and_capture({.words = {path, "--version"}}, kTimeout);
      if (std::string version = version_in(run.output); run.succeeded() && !version.empty())
        return {path, std::move(version)};
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

WslDebugging wsl_debugging() {
  if (kWindows || !path_exists("/dev/dxg")) return WslDebugging::kNotWsl;
  try {
    const Captured query = run_and_capture(
        {.words = {"/mnt/c/Windows/System32/reg.exe", "query",
                   R"(HKLM\SOFTWARE\NVIDIA Corporation)", "/s", "/f", "EnableInterface"}},
        kTimeout);
    if (contains(query.output, "GPUDebugger") && contains(query.output, "0x1"))
      return WslDebugging::kOn;
    // It counts its matches on stdout, in Windows's language, whenever it could look.
    return trim(query.output).empty() ? WslDebugging::kUnreadable : WslDebugging::kOff;
  } catch (const Error&) {
    return WslDebugging::kUnreadable;
  }
}

bool is_script(const std::string& path) try {
  std::string start(2, '\0');
  File(path, File::Mode::kRead).read(start);
  return start == "#!";
} catch (const Error&) {
  return false;
}

}  // namespace

DebugSurvey survey_debugging() {
  DebugSurvey survey{.debugger = first_that_runs(find_cuda_tool("cuda-gdb")),
                     .wsl = wsl_debugging()};
  std::vector<std::string> servers = find_cuda_tool("cuda-gdbserver");
  if (!survey.debugger.path.empty())
    servers.insert(servers.begin(), parent_path(survey.debugger.path) + "/cuda-gdbserver");
  survey.server = first_that_runs(servers);
  return survey;
}

ProgramSurvey examine_program(const std::string& word) {
  const std::string path = find_program(word);
  if (path.empty()) return {};
  return {.path = path, .is_script = is_script(path), .device_code = device_code_of(path)};
}

}  // namespace warptrace
