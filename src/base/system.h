#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/nanoseconds.h"

// This process and the machine that it runs on.
namespace warptrace {

#ifdef _WIN32
constexpr bool kWindows = true;
#else
constexpr bool kWindows = false;
#endif

std::uint32_t process_id();
std::uint32_t thread_id();
// The low half of pthread_self(), which costs no system call. On Windows, thread_id().
std::uint32_t thread_handle();
std::string command_line();
std::string executable_path();
bool process_is_alive(std::uint32_t pid);

// The name of another process's program, or "".
std::string process_name(std::uint32_t pid);

// For a file or socket that a library has opened: programs that we start do not get it.
void keep_from_children(std::intptr_t handle);

// The OS's name for one of this process's threads, or "".
std::string thread_name(std::uint32_t tid);

std::string host_name();
std::string os_description();

// "" if the variable is not set.
std::string environment(const char* name);

// The entries of a variable such as PATH.
std::vector<std::string> environment_paths(const char* name);

Time monotonic_time();
Time wall_time();  // since 1970

// Whether the OS itself trusts the CPU's cycle counter to be steady and the same on every core.
bool cycle_counter_is_reliable();

// Safe in a signal handler.
void sleep_for(Time duration);

// Runs `body` on a detached thread that receives none of the process's signals.
void start_background_thread(const char* name, std::function<void()> body);

// Whether all of the program's threads have ended, the main one by pthread_exit, so that only the
// caller keeps the process alive. Always false on Windows, and without /proc.
bool is_last_thread();

// Lets a background thread receive the process's signals after all.
void accept_signals();

// Writing a file beyond this size raises a signal that ends the process.
std::uint64_t file_size_limit();

// Calls `handler` in the child after every fork, where there is such a thing.
void on_fork_child(void (*handler)());

// Calls `handler` when the process ends by its own choice: exit(), and also the ways that skip
// exit handlers. It may therefore run in a signal handler or a vfork child, and more than once.
void on_process_exit(void (*handler)());

// Wakes one waiting thread.
class Wakeup {
 public:
  // Safe in a signal handler.
  void notify();
  // Returns after notify(), or after `timeout` at the latest.
  void wait(Time timeout);

 private:
  std::atomic<std::uint32_t> pending_ = 0;
};

}  // namespace warptrace
