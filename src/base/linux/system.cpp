#include "base/system.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "base/file.h"
#include "base/library.h"
#include "base/linux/errors.h"
#include "base/linux/proc.h"
#include "base/paths.h"
#include "base/text.h"

namespace warptrace {
namespace {

timespec to_timespec(Time duration) {
  return {.tv_sec = duration / kSecond, .tv_nsec = duration % kSecond};
}

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

void (*exit_handler)() = nullptr;

[[noreturn]] void exit_after_handler(int status) {
  exit_handler();
  _exit(status);
}

}  // namespace

std::uint32_t process_id() { return static_cast<std::uint32_t>(getpid()); }

std::uint32_t thread_id() { return static_cast<std::uint32_t>(syscall(SYS_gettid)); }

std::uint32_t thread_handle() { return static_cast<std::uint32_t>(pthread_self()); }

std::string command_line() {
  const std::string raw = read_proc_file("/proc/self/cmdline");
  const std::vector<std::string_view> words = split(raw, '\0');
  return shell_join({words.begin(), words.end()});
}

// The file may have been replaced since we started, by an upgrade or by another run's upload.
std::string executable_path() {
  constexpr std::string_view kReplaced = " (deleted)";
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  path.resize(length < 0 ? 0 : static_cast<std::size_t>(length));
  if (path.ends_with(kReplaced) && !path_exists(path)) path.resize(path.size() - kReplaced.size());
  return path;
}

// The state is the main thread's, which the others may outlive.
bool process_is_alive(std::uint32_t pid) {
  const char state = read_proc_stat(pid).state;
  return state != 0 && (state != 'Z' || read_proc_status(pid, "Threads").value_or("1") != "1");
}

std::string thread_name(std::uint32_t tid) {
  return std::string(trim(read_proc_file(concat("/proc/self/task/", tid, "/comm"))));
}

std::string process_name(std::uint32_t pid) {
  return std::string(trim(read_proc_file(concat("/proc/", pid, "/comm"))));
}

void keep_from_children(std::intptr_t handle) {
  fcntl(static_cast<int>(handle), F_SETFD, FD_CLOEXEC);
}

std::string host_name() { return system_names().nodename; }

std::string os_description() {
  const utsname names = system_names();
  return concat(names.sysname, " ", names.release, " ", names.machine);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Time monotonic_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

bool cycle_counter_is_reliable() {
  const std::string source =
      read_proc_file("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  return source == "tsc\n" || source == "arch_sys_counter\n";
}

void sleep_for(Time duration) {
  if (duration <= 0) return;
  timespec left = to_timespec(duration);
  retry([&] { return nanosleep(&left, &left); });
}

void start_background_thread(const char* name, std::function<void()> body) {
  // A thread inherits its creator's mask, so there is no moment in which it could take a signal.
  struct AllSignalsBlocked {
    sigset_t previous{};
    AllSignalsBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } const blocked;
  std::thread thread(std::move(body));
  pthread_setname_np(thread.native_handle(), name);
  thread.detach();
}

// The main thread stays as a zombie, which has no program, until the process ends. A folder's links
// count its subfolders, here the threads, and 2 more. None of this needs a free descriptor.
bool is_last_thread() {
  struct stat status{};
  char first = 0;
  return stat("/proc/self/task", &status) == 0 && status.st_nlink == 2 + 2 &&
         readlink("/proc/self/exe", &first, 1) < 0 && errno == ENOENT;
}

void accept_signals() {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

std::uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void on_fork_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void on_process_exit(void (*handler)()) {
  exit_handler = handler;
  if (std::atexit(handler) != 0) throw Error("cannot register an exit handler");
  // Python ends every forked multiprocessing worker with _exit.
  hook_imports([](std::string_view name) {
    const bool exits = name == "_exit" || name == "_Exit";
    return exits ? reinterpret_cast<void*>(&exit_after_handler) : nullptr;
  });
}

void Wakeup::notify() {
  pending_ = 1;
  syscall(SYS_futex, &pending_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

void Wakeup::wait(Time timeout) {
  if (timeout > 0) {
    const timespec limit = to_timespec(timeout);
    syscall(SYS_futex, &pending_, FUTEX_WAIT_PRIVATE, 0, &limit, nullptr, 0);
  }
  pending_ = 0;
}

}  // namespace warptrace
