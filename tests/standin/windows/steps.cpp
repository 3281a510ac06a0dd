#include "standin/steps.h"

#include <atomic>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "base/windows/win32.h"
#include "process/child_process.h"

namespace standin {
namespace {

using namespace warptrace;

UINT code_in(const Fields& step) { return static_cast<UINT>(std::stoul(step[1], nullptr, 0)); }

// start-child:STEP:STEP..., with "=" in place of the child's own ":". It is not waited for.
void start_child(const Fields& step) {
  const std::string steps = replace_all(join({step.begin() + 1, step.end()}, " "), "=", ":");
  std::wstring line = to_wide(concat("\"", executable_path(), "\" ", steps));
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION started{};
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, FALSE, 0, nullptr, nullptr, &startup,
                     &started) == 0) {
    throw Error("cannot start the child: " + last_error().message());
  }
}

// The way in which the recorder runs a program.
void run_foreground_child(const Fields& /*step*/) {
  ChildProcess child({.words = {executable_path(), "exit:0"}});
  while (!child.status()) child.wait(kSecond);
}

// short-threads:COUNT ends once all have run. Each is done before its creator goes on, but slow to
// leave, as on a busy machine.
void run_short_threads(const Fields& step) {
  static std::atomic<int> waiting = std::stoi(step[1]);
  static const DWORD lingers = FlsAlloc([](void*) { Sleep(2); });
  SetProcessAffinityMask(GetCurrentProcess(), 1);
  for (int left = waiting; left > 0; --left) {
    start_background_thread("short", [] {
      FlsSetValue(lingers, &waiting);
      --waiting;
    });
  }
  for (const Time deadline = monotonic_time() + 30 * kSecond; waiting > 0; Sleep(1)) {
    if (monotonic_time() > deadline) throw Error(concat(waiting.load(), " threads never ran"));
  }
}

}  // namespace

const Actions& system_actions() {
  static const Actions table = {
      {"start-child", start_child},
      {"foreground-child", run_foreground_child},
      {"press-ctrl-c", [](const Fields& /*step*/) { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0); }},
      {"short-threads", run_short_threads},
      {"ExitProcess", [](const Fields& step) { ExitProcess(code_in(step)); }},
      {"TerminateProcess",
       [](const Fields& step) { TerminateProcess(GetCurrentProcess(), code_in(step)); }}};
  return table;
}

void run_in_fork(const std::function<void()>& /*body*/) { throw Error("Windows has no fork"); }

}  // namespace standin
