#include "process/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "base/file.h"
#include "base/linux/proc.h"
#include "base/paths.h"
#include "base/text.h"
#include "process/linux/held_signals.h"
#include "process/linux/signal_witness.h"
#include "process/linux/spawn.h"

namespace warptrace {
namespace {

// Our living children in our own process group.
std::set<std::string> children_in_job() {
  std::set<std::string> children;
  siginfo_t info{};
  if (waitid(P_PGID, static_cast<id_t>(getpgrp()), &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return children;
  for (const std::string& pid : list_directory("/proc")) {
    if (!parse_number<pid_t>(pid)) continue;
    const ProcStat stat = read_proc_stat("/proc/" + pid);
    if (std::cmp_equal(stat.parent, getpid()) && std::cmp_equal(stat.group, getpgrp()))
      children.insert(pid);
  }
  return children;
}

}  // namespace

struct ChildProcess::State {
  // A shell makes the reader in `> >(tee log)` our child, and it ends only after we do.
  std::set<std::string> inherited_children = children_in_job();
  HeldSignals signals;
  SignalWitness witness;
  pid_t pid = -1;
  std::optional<ExitStatus> status;
  bool interrupted = false;
  bool was_asked_to_stop = false;
  bool saw_ctrl_c = false;
};

ChildProcess::ChildProcess(const Command& command) : state_(std::make_unique<State>()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // orphans become ours, so that we can tell when they end
  state_->pid = spawn(command, [this] { state_->signals.restore(); });
}

std::uint32_t ChildProcess::pid() const { return static_cast<std::uint32_t>(state_->pid); }

ChildProcess::~ChildProcess() = default;

void ChildProcess::leave_streams_to_it() {
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nothing <= STDERR_FILENO) return;
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  close(nothing);
}

void ChildProcess::wait(Time timeout) {
  State& state = *state_;
  const siginfo_t received = state.signals.take(timeout);
  const int signal = received.si_signo;
  state.saw_ctrl_c |= signal == SIGINT && received.si_code == SI_KERNEL;
  if (is_passed_on(signal)) {
    if (state.status) {
      state.interrupted |=
          signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
    } else {
      state.was_asked_to_stop |= signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
      const bool to_the_job = state.witness.also_received(signal);
      // `timeout` signals us and then the whole job: that is one request, not two.
      if (to_the_job) HeldSignals::drop_pending(signal);
      if (!to_the_job || getpgid(state.pid) != getpgrp()) kill(state.pid, signal);
    }
  }
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended != state.pid || WIFSTOPPED(status)) continue;
    state.status = exit_status_from(status);
    state.status->by_ctrl_c = state.saw_ctrl_c && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    state.witness.stop();
  }
}

const std::optional<ExitStatus>& ChildProcess::status() const { return state_->status; }

bool ChildProcess::has_background_jobs() const {
  return state_->status && !std::ranges::includes(state_->inherited_children, children_in_job());
}

int pass_on(const ExitStatus& status) {
  if (status.by_ctrl_c) std::raise(SIGINT);
  return status.code;
}

bool ChildProcess::was_asked_to_stop() const { return state_->was_asked_to_stop; }

bool ChildProcess::interrupted() const { return state_->interrupted; }

}  // namespace warptrace
