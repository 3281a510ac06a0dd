#include "process/linux/signal_witness.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/linux/proc.h"
#include "base/system.h"

namespace warptrace {

// The witness is `cat` and not a fork of ours, which `pkill -f warptrace` would also hit.
void SignalWitness::start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  std::string name = "cat";
  const std::array<char*, 2> arguments = {name.data(), nullptr};
  if (posix_spawn(&pid_, "/bin/cat", &actions, nullptr, arguments.data(), &arguments[1]) != 0) {
    pid_ = -1;
  }
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  input_ = ends[1];
}

void SignalWitness::stop() {
  if (input_ >= 0) close(std::exchange(input_, -1));
  // It may have been reaped already, and then its number is no longer ours to signal.
  if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  pid_ = -1;
}

std::uint64_t SignalWitness::pending() const {
  const auto mask = read_proc_status(static_cast<std::uint32_t>(pid_), "ShdPnd");
  return mask ? std::strtoull(mask->c_str(), nullptr, 16) : 0;
}

bool SignalWitness::also_received(int signal) {
  sleep_for(20 * kMillisecond);  // some senders signal the processes of a job one by one
  if (const std::uint64_t more = pending()) {
    seen_ |= more;
    stop();  // a pending signal cannot be cleared from outside
    start();
  }
  const std::uint64_t bit = std::uint64_t{1} << (signal - 1);
  return (std::exchange(seen_, seen_ & ~bit) & bit) != 0;
}

}  // namespace warptrace
