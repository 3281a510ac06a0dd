#include "base/system.h"

#include <process.h>

#include <cerrno>
#include <memory>

#include "base/error.h"
#include "base/library.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/windows/handle.h"

namespace warptrace {
namespace {

void (*exit_handler)() = nullptr;

// Not kernel32's, which pass through its own import table, and so through our hooks again.
void(WINAPI* exit_user_process)(UINT) = nullptr;
BOOL(WINAPI* terminate_process)(HANDLE, UINT) = nullptr;

void WINAPI exit_after_handler(UINT status) {
  exit_handler();
  exit_user_process(status);
}

BOOL WINAPI terminate_after_handler(HANDLE process, UINT status) {
  if (GetProcessId(process) == GetCurrentProcessId()) exit_handler();
  return terminate_process(process, status);
}

using ThreadBody = std::function<void()>;

unsigned WINAPI run_thread(void* body) noexcept {
  (*std::unique_ptr<ThreadBody>(static_cast<ThreadBody*>(body)))();
  return 0;
}

}  // namespace

std::uint32_t process_id() { return GetCurrentProcessId(); }

std::uint32_t thread_id() { return GetCurrentThreadId(); }

std::uint32_t thread_handle() { return GetCurrentThreadId(); }

std::string command_line() { return to_utf8(GetCommandLineW()); }

std::string executable_path() {
  const std::wstring path = read_wide(
      [](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); });
  return replace_all(to_utf8(path), "\\", "/");
}

bool process_is_alive(std::uint32_t pid) {
  HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, pid);
  if (process == nullptr) return false;
  const bool alive = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
  CloseHandle(process);
  return alive;
}

std::string process_name(std::uint32_t pid) {
  const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  return file_name(to_utf8(read_wide([&](wchar_t* buffer, DWORD size) {
    return QueryFullProcessImageNameW(process.get(), 0, buffer, &size) != 0 ? size : 0;
  })));
}

// Our children get only the handles that spawn() lists.
void keep_from_children(std::intptr_t /*handle*/) {}

std::string thread_name(std::uint32_t tid) {
  HRESULT(WINAPI * describe)(HANDLE, PWSTR*) = nullptr;  // new in Windows 10
  if (!Library("kernel32.dll").bind(describe, "GetThreadDescription")) return {};
  HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid);
  if (thread == nullptr) return {};
  PWSTR text = nullptr;
  std::string name = SUCCEEDED(describe(thread, &text)) ? to_utf8(text) : "";
  LocalFree(text);
  CloseHandle(thread);
  return name;
}

std::string host_name() {
  return to_utf8(read_wide([](wchar_t* buffer, DWORD size) {
    return GetComputerNameExW(ComputerNameDnsHostname, buffer, &size) != 0 ? size : 0;
  }));
}

std::string os_description() {
  // GetVersionEx answers by the program's manifest; ntdll tells the truth.
  LONG(WINAPI * get_version)(OSVERSIONINFOW*) = nullptr;
  OSVERSIONINFOW version{};
  version.dwOSVersionInfoSize = sizeof version;
  if (!Library("ntdll.dll").bind(get_version, "RtlGetVersion")) return "Windows";
  get_version(&version);
  return concat("Windows ", version.dwMajorVersion, ".", version.dwMinorVersion, ".",
                version.dwBuildNumber);
}

std::string environment(const char* name) {
  return to_utf8(read_wide([name](wchar_t* buffer, DWORD size) {
    return GetEnvironmentVariableW(to_wide(name).c_str(), buffer, size);
  }));
}

Time monotonic_time() {
  LARGE_INTEGER ticks{};
  LARGE_INTEGER rate{};
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * kSecond +
         ticks.QuadPart % rate.QuadPart * kSecond / rate.QuadPart;
}

// Windows does not say, and its performance counter is the cycle counter wherever that is safe.
bool cycle_counter_is_reliable() { return false; }

void sleep_for(Time duration) { Sleep(milliseconds(duration)); }

// mingw-w64's std::thread::detach reuses the record of a short-lived thread before that has let go
// of it, and the thread that gets it next crashes or never runs.
void start_background_thread(const char* /*name*/, std::function<void()> body) {
  auto owned = std::make_unique<ThreadBody>(std::move(body));
  const std::uintptr_t thread = _beginthreadex(nullptr, 0, run_thread, owned.get(), 0, nullptr);
  if (thread == 0) throw std::system_error(errno, std::generic_category(), "cannot start a thread");
  std::ignore = owned.release();                  // it is the thread's now
  CloseHandle(reinterpret_cast<HANDLE>(thread));  // NOLINT(performance-no-int-to-ptr)
}

bool is_last_thread() { return false; }

void accept_signals() {}

std::uint64_t file_size_limit() { return UINT64_MAX; }

void on_fork_child(void (* /*handler*/)()) {}

// By the time a DLL's own exit handlers run, the process's other threads are dead. kernel32 itself
// imports RtlExitUserProcess, so that hook also covers the libraries that are loaded later.
void on_process_exit(void (*handler)()) {
  exit_handler = handler;
  if (!Library("ntdll.dll").bind(exit_user_process, "RtlExitUserProcess") ||
      !Library("kernelbase.dll").bind(terminate_process, "TerminateProcess"))
    throw Error("cannot register an exit handler");
  auto* replacement = reinterpret_cast<void*>(&exit_after_handler);
  HMODULE ours = nullptr;  // pinned, as the hooks lead into it
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     static_cast<LPCWSTR>(replacement), &ours);
  hook_imports([](std::string_view name) -> void* {
    if (name == "TerminateProcess") return reinterpret_cast<void*>(&terminate_after_handler);
    const bool exits = name == "ExitProcess" || name == "RtlExitUserProcess";
    return exits ? reinterpret_cast<void*>(&exit_after_handler) : nullptr;
  });
}

void Wakeup::notify() {
  pending_ = 1;
  WakeByAddressSingle(&pending_);
}

void Wakeup::wait(Time timeout) {
  std::uint32_t idle = 0;
  WaitOnAddress(&pending_, &idle, sizeof idle, milliseconds(timeout));
  pending_ = 0;
}

}  // namespace warptrace
