#include "process/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/linux/errors.h"
#include "base/system.h"
#include "base/text.h"
#include "process/linux/descriptor.h"
#include "process/linux/held_signals.h"
#include "process/linux/spawn.h"

namespace warptrace {
namespace {

using Kind = Streams::Kind;

// How often a wait for a pipe looks whether the program has ended.
constexpr Time kLookPeriod = 20 * kMillisecond;

static_assert(SIGCONT == static_cast<int>(Signal::kContinue) &&
              SIGSTOP == static_cast<int>(Signal::kStop));

Descriptor copy_of(const Descriptor& original) {
  return Descriptor(fcntl(original.number(), F_DUPFD_CLOEXEC, 0));
}

// Both ends of the child's streams, until it has started.
class Plumbing {
 public:
  // Returns our end, if there is one.
  Descriptor connect(std::size_t stream, Kind kind) {
    Descriptor& theirs = childs_ends_.at(stream);
    if (kind == Kind::kNull) theirs = Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC));
    if (kind == Kind::kWithOutput) theirs = copy_of(childs_ends_[STDOUT_FILENO]);
    if (kind != Kind::kPipe && kind != Kind::kTerminal) return {};
    if (kind == Kind::kTerminal) {
      theirs = open_terminal();
      const bool is_read_already = stream != STDIN_FILENO && std::exchange(is_terminal_read_, true);
      return is_read_already ? Descriptor() : copy_of(terminal);
    }
    std::array<int, 2> ends = {-1, -1};
    std::ignore = pipe2(ends.data(), O_CLOEXEC);
    Descriptor ours(ends[0]);
    theirs = Descriptor(ends[1]);
    if (stream == STDIN_FILENO) std::swap(ours, theirs);
    fcntl(ours.number(), F_SETFL, O_NONBLOCK);
    return ours;
  }

  int side_channel() const { return childs_ends_.back().number(); }

  void install_in_child() const {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
      const Descriptor& end = childs_ends_[static_cast<std::size_t>(stream)];
      if (end.is_open()) dup2(end.number(), stream);
      if (end.is_open() && isatty(stream) == 1) ioctl(stream, TIOCSCTTY, 0);
    }
    if (side_channel() >= 0) fcntl(side_channel(), F_SETFD, 0);
  }

  Descriptor terminal;

 private:
  Descriptor open_terminal() {
    if (!terminal.is_open()) {
      terminal = Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK));
      grantpt(terminal.number());
      unlockpt(terminal.number());
    }
    std::array<char, 64> name{};
    ptsname_r(terminal.number(), name.data(), name.size());
    Descriptor end(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (termios settings{}; tcgetattr(end.number(), &settings) == 0) {
      settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);
      settings.c_iflag |= IUTF8;
      tcsetattr(end.number(), TCSANOW, &settings);
    }
    return end;
  }

  std::array<Descriptor, 4> childs_ends_;
  bool is_terminal_read_ = false;
};

void set_up_signals_in_child(Subprocess::Job job) {
  using enum Subprocess::Job;
  std::signal(SIGPIPE, SIG_DFL);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (job == kItsOwn) std::signal(signal, SIG_DFL);
    if (job == kShielded && (is_passed_on(signal) || signal == SIGTSTP))
      std::signal(signal, SIG_IGN);
  }
  sigset_t blocked;
  sigemptyset(&blocked);
  // An ssh that shares a connection catches these even if they are ignored.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (job == kShielded) sigaddset(&blocked, signal);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  if (job == kItsOwn) setsid();
  prctl(PR_SET_PDEATHSIG, job == kShielded ? SIGKILL : SIGHUP);
}

}  // namespace

struct Subprocess::State {
  pid_t pid = -1;
  Job job = Job::kItsOwn;
  Descriptor input;
  bool input_is_terminal = false;
  std::array<Descriptor, kOutputPipes.size()> outlets;
  Descriptor terminal;
  std::atomic<bool> was_interrupted = false;
  std::mutex mutex;
  std::optional<ExitStatus> status;

  // It stays a zombie until we are destroyed, so that its number cannot become another's.
  std::optional<ExitStatus> look() {
    const std::lock_guard lock(mutex);
    if (status) return status;
    siginfo_t info{};
    if (waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
      pid = -1;  // a ChildProcess has reaped it
      status = ExitStatus{.code = 255};
    } else if (info.si_pid != 0) {
      const bool exited = info.si_code == CLD_EXITED;
      status = exit_status_from(exited ? info.si_status << 8 : info.si_status);
      status->by_ctrl_c = was_interrupted && !exited && info.si_status == SIGINT;
    }
    return status;
  }
};

Subprocess::Subprocess(const Command& command, const Streams& streams, Job job)
    : state_(std::make_unique<State>()) {
  if (struct sigaction action{};
      sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) {
    std::signal(SIGCHLD, SIG_DFL);  // or its status would be lost
  }
  Plumbing plumbing;
  state_->job = job;
  state_->input = plumbing.connect(STDIN_FILENO, streams.input);
  state_->input_is_terminal = streams.input == Kind::kTerminal;
  state_->outlets[0] = plumbing.connect(STDOUT_FILENO, streams.output);
  state_->outlets[1] = plumbing.connect(STDERR_FILENO, streams.error);
  Command full = command;
  if (streams.side_channel) {
    state_->outlets[2] = plumbing.connect(3, Kind::kPipe);
    full.environment.emplace_back(kSideChannelVariable, concat(plumbing.side_channel()));
  }
  state_->terminal = std::move(plumbing.terminal);
  Subprocess::resize(streams.window);
  state_->pid = spawn(full, [&] {
    set_up_signals_in_child(job);
    plumbing.install_in_child();
  });
}

Subprocess::~Subprocess() {
  if (!state_->look()) Subprocess::signal(Signal::kKill, Reach::kJob);
  // One that hangs in a driver outlives even that, and must not hold us.
  if (Subprocess::wait(2 * kSecond) && state_->pid > 0) waitpid(state_->pid, nullptr, WNOHANG);
}

std::uint32_t Subprocess::pid() const { return static_cast<std::uint32_t>(state_->pid); }

bool Subprocess::write(std::string_view bytes) {
  const int input = state_->input.number();
  while (!bytes.empty()) {
    const long count = write_some(input, bytes);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN || state_->look()) {
      return false;
    } else {
      is_ready(input, POLLOUT, kLookPeriod);
    }
  }
  return true;
}

void Subprocess::close_input() {
  if (state_->input_is_terminal) write("\x04");
  state_->input.close();
}

std::optional<std::string> Subprocess::read(OutputPipe output, Time timeout) {
  const Descriptor& end = state_->outlets.at(static_cast<std::size_t>(output));
  for (Time left = timeout; end.is_open(); left -= kLookPeriod) {
    const bool had_ended = state_->look().has_value();
    if (is_ready(end.number(), POLLIN, had_ended ? 0 : std::clamp<Time>(left, 0, kLookPeriod))) {
      errno = 0;
      std::string bytes = read_some(end.number());
      if (!bytes.empty()) return bytes;
      if (errno != EAGAIN) break;
    }
    if (had_ended) break;
    if (left <= kLookPeriod) return "";
  }
  return std::nullopt;
}

void Subprocess::stop_reading(OutputPipe output) {
  state_->outlets.at(static_cast<std::size_t>(output)).close();
}

void Subprocess::signal(Signal signal, Reach reach) {
  state_->look();
  const std::lock_guard lock(state_->mutex);
  if (state_->pid <= 0) return;
  const int number = static_cast<int>(signal);
  if (signal == Signal::kInterrupt) state_->was_interrupted = true;
  if (reach == Reach::kProcess || state_->job != Job::kItsOwn) {
    kill(state_->pid, number);
    return;
  }
  // A debugger or a shell may have handed the terminal to another group, and Ctrl+C is for that.
  const pid_t front = state_->terminal.is_open() ? tcgetpgrp(state_->terminal.number()) : -1;
  const bool is_other = front > 1 && front != state_->pid;
  if (is_other) kill(-front, number);
  if (!is_other || (signal != Signal::kInterrupt && signal != Signal::kQuit))
    kill(-state_->pid, number);
}

void Subprocess::resize(WindowSize window) {
  const winsize size{.ws_row = window.rows, .ws_col = window.columns};
  if (state_->terminal.is_open()) ioctl(state_->terminal.number(), TIOCSWINSZ, &size);
}

std::optional<ExitStatus> Subprocess::wait(Time timeout) {
  const Time started = monotonic_time();
  for (Time pause = 200 * kMicrosecond;; pause = std::min(2 * pause, kLookPeriod / 2)) {
    std::optional<ExitStatus> status = state_->look();
    const Time left = timeout - (monotonic_time() - started);
    if (status || left <= 0) return status;
    sleep_for(std::min(pause, left));
  }
}

}  // namespace warptrace
