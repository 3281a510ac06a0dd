#include "symbols/crash_watch.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "process/windows_command_line.h"
#include "symbols/windows/symbol_session.h"

namespace warptrace {
namespace {

DWORD start_as_debugger(const Command& command) {
  // A debugger's child would get another heap, on which other bugs show.
  SetEnvironmentVariableW(L"_NO_DEBUG_HEAP", L"1");
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                       .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                       .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  std::vector<std::string> words = command.words;
  words.front() = replace_all(words.front(), "/", "\\");
  std::wstring line = to_wide(windows_command_line(words));
  PROCESS_INFORMATION started{};
  // With its children, since a virtual environment's python.exe only starts the real one.
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, DEBUG_PROCESS, nullptr, nullptr,
                     &startup, &started) == 0)
    throw Error(concat("cannot start ", command.words.front(), ": ", last_error().message()));
  CloseHandle(started.hThread);
  CloseHandle(started.hProcess);
  DebugSetProcessKillOnExit(FALSE);
  return started.dwProcessId;
}

Stack stack_of(HANDLE process, HANDLE thread) {
  try {
    return SymbolSession(process).walk(thread);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

int run_watching_for_crashes(const Command& command,
                             const std::function<void(const HostCrash&)>& report) {
  SetConsoleCtrlHandler([](DWORD /*event*/) -> BOOL { return TRUE; }, TRUE);  // it is the program's
  const DWORD root = start_as_debugger(command);
  std::map<DWORD, HANDLE> handles;  // of processes and threads, which the system closes
  std::set<DWORD> starting;
  for (DEBUG_EVENT event{}; WaitForDebugEvent(&event, INFINITE) != 0;) {
    DWORD answer = DBG_CONTINUE;
    if (event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT) {
      handles[event.dwProcessId] = event.u.CreateProcessInfo.hProcess;
      handles[event.dwThreadId] = event.u.CreateProcessInfo.hThread;
      starting.insert(event.dwProcessId);
      CloseHandle(event.u.CreateProcessInfo.hFile);
    } else if (event.dwDebugEventCode == CREATE_THREAD_DEBUG_EVENT) {
      handles[event.dwThreadId] = event.u.CreateThread.hThread;
    } else if (event.dwDebugEventCode == LOAD_DLL_DEBUG_EVENT) {
      CloseHandle(event.u.LoadDll.hFile);
    } else if (event.dwDebugEventCode == EXCEPTION_DEBUG_EVENT) {
      const DWORD code = event.u.Exception.ExceptionRecord.ExceptionCode;
      const bool is_loaders = code == EXCEPTION_BREAKPOINT && starting.erase(event.dwProcessId) > 0;
      if (!is_loaders) answer = DBG_EXCEPTION_NOT_HANDLED;
      if (event.u.Exception.dwFirstChance == 0) {
        report({static_cast<std::uint32_t>(event.dwProcessId), static_cast<std::uint32_t>(code),
                stack_of(handles[event.dwProcessId], handles[event.dwThreadId])});
      }
    }
    ContinueDebugEvent(event.dwProcessId, event.dwThreadId, answer);
    if (event.dwDebugEventCode == EXIT_PROCESS_DEBUG_EVENT && event.dwProcessId == root)
      return static_cast<int>(event.u.ExitProcess.dwExitCode);
  }
  throw Error("lost sight of the program: " + last_error().message());
}

}  // namespace warptrace
