#include "base/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include "base/file.h"
#include "base/linux/errors.h"
#include "base/linux/signal_witness.h"
#include "base/paths.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Every signal that another process may mean for the program, unless it is ignored, as under nohup.
// Stopping and continuing act on the whole job anyway.
bool is_passed_on(int signal) {
  constexpr std::array kNamed = {SIGHUP, SIGINT,  SIGQUIT,   SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                 SIGURG, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR};
  if (std::ranges::find(kNamed, signal) == kNamed.end() && (signal < SIGRTMIN || signal > SIGRTMAX))
    return false;
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

// Our living children in our own process group.
std::set<std::string> children_in_job() {
  std::set<std::string> children;
  siginfo_t info{};
  if (waitid(P_PGID, static_cast<id_t>(getpgrp()), &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return children;
  const std::string parent_and_group = concat(" ", getpid(), " ", getpgrp(), " ");
  for (const std::string& pid : list_directory("/proc")) {
    try {
      const std::string stat =
          parse_number<pid_t>(pid) ? read_file(concat("/proc/", pid, "/stat")) : "";
      const std::size_t name_end = stat.rfind(')');  // then a blank and the state
      if (name_end != std::string::npos && stat.substr(name_end + 3).starts_with(parent_and_group))
        children.insert(pid);
    } catch (const FileError&) {
      continue;
    }
  }
  return children;
}

std::string signal_name(int signal) {
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
      {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGTERM, "SIGTERM"}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return name;
  }
  return concat("signal ", signal);
}

ExitStatus decode(int status) {
  if (!WIFSIGNALED(status)) return {.code = WEXITSTATUS(status), .signal_name = {}};
  return {.code = 128 + WTERMSIG(status), .signal_name = signal_name(WTERMSIG(status))};
}

std::vector<std::string> merged_environment(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : command.environment) {
    const std::string prefix = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
    entries.push_back(prefix + value);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& s) { return s.data(); });
  return pointers;
}

Error start_failure(const std::string& program, int error) {
  const std::string cause = concat("cannot run ", program, ": ");
  if (error == EACCES) {
    return is_directory(program)
               ? Error(cause + "it is a folder", "Name the program in it.")
               : Error(cause + "permission denied",
                       "Make it executable (chmod +x), or name its interpreter before it.");
  }
  if (error != ENOENT) return Error(cause + std::generic_category().message(error));
  if (!path_exists(program)) return Error(cause + "no such program", "Check its name and PATH.");
  if (!contains(program, "/"))
    return Error(cause + "it is not on PATH", concat("Write ./", program));
  return Error(cause + "its interpreter does not exist",
               "Check its #! line, which must not end in a Windows line break.");
}

// While it exists, the signals that we pass on wait to be collected and cannot end us.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&awaited_);
    for (int signal = 1; signal <= SIGRTMAX; ++signal) {
      if (is_passed_on(signal)) sigaddset(&awaited_, signal);
    }
    // A failed write must be an error that we report, not our end.
    for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&awaited_, signal);
    sigprocmask(SIG_BLOCK, &awaited_, &previous_mask_);
    previous_child_handler_ = std::signal(SIGCHLD, SIG_DFL);  // if ignored, statuses are lost
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
    while (take(0).si_signo > 0) continue;
    restore();
  }

  // si_signo is 0 if none came.
  siginfo_t take(Time timeout) const {
    const timespec limit{.tv_sec = timeout / kSecond, .tv_nsec = timeout % kSecond};
    siginfo_t info{};
    sigtimedwait(&awaited_, &info, &limit);
    return info;
  }

  static void drop_pending(int signal) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const timespec now{};
    sigtimedwait(&one, nullptr, &now);
  }

  void restore() const {
    std::signal(SIGCHLD, previous_child_handler_);
    sigprocmask(SIG_SETMASK, &previous_mask_, nullptr);
  }

 private:
  sigset_t awaited_{};
  sigset_t previous_mask_{};
  void (*previous_child_handler_)(int) = nullptr;
};

pid_t spawn(const Command& command, const HeldSignals& signals) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> variables = merged_environment(command);
  const std::vector<char*> argv = pointers_to(words);
  const std::vector<char*> envp = pointers_to(variables);

  std::array<int, 2> failure{};  // carries errno back, or closes on a successful exec
  if (pipe2(failure.data(), O_CLOEXEC) != 0) throw start_failure(words.front(), errno);
  const pid_t pid = fork();
  int error = errno;
  if (pid == 0) {
    signals.restore();
    execvpe(argv.front(), argv.data(), envp.data());
    error = errno;
    _exit(write(failure[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(failure[1]);
  const bool failed = pid < 0 || retry([&] { return read(failure[0], &error, sizeof error); }) > 0;
  close(failure[0]);
  if (!failed) return pid;
  if (pid > 0) waitpid(pid, nullptr, 0);
  throw start_failure(words.front(), error);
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
  bool saw_ctrl_c = false;
};

ChildProcess::ChildProcess(const Command& command) : state_(std::make_unique<State>()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // orphans become ours, so that we can tell when they end
  state_->pid = spawn(command, state_->signals);
}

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
      const bool to_the_job = state.witness.also_received(signal);
      // `timeout` signals us and then the whole job: that is one request, not two.
      if (to_the_job) HeldSignals::drop_pending(signal);
      if (!to_the_job || getpgid(state.pid) != getpgrp()) kill(state.pid, signal);
    }
  }
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended != state.pid) continue;
    state.status = decode(status);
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

bool ChildProcess::interrupted() const { return state_->interrupted; }

}  // namespace warptrace
