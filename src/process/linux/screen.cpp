#include "process/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "base/terminal.h"

namespace warptrace {

struct Foreground::State {
  bool takes_screen = false;
  sigset_t previous_mask{};
  int signals = -1;
  std::optional<termios> keyboard;  // as it was

  void enter() {
    if (!takes_screen) return;
    if (termios settings{}; tcgetattr(STDIN_FILENO, &settings) == 0) {
      keyboard = settings;
      settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
      tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    }
    write_output(Output::kStdout, kEnterScreen);
  }

  void leave() {
    if (takes_screen) write_output(Output::kStdout, kLeaveScreen);
    if (keyboard) tcsetattr(STDIN_FILENO, TCSAFLUSH, &*keyboard);
  }
};

Foreground::Foreground(bool takes_screen) : state_(std::make_unique<State>()) {
  state_->takes_screen = takes_screen;
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGWINCH, SIGTSTP}) {
    // Under nohup, a hang-up is none of our business.
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN || signal == SIGINT) sigaddset(&awaited, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited, &state_->previous_mask);
  state_->signals = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
  state_->enter();
}

Foreground::~Foreground() {
  state_->leave();
  for (signalfd_siginfo pending{}; read(state_->signals, &pending, sizeof pending) > 0;) {
  }
  close(state_->signals);
  sigprocmask(SIG_SETMASK, &state_->previous_mask, nullptr);
}

Foreground::Event Foreground::wait(Time timeout) {
  std::array<pollfd, 2> sources = {
      {{state_->signals, POLLIN, 0}, {state_->keyboard ? STDIN_FILENO : -1, POLLIN, 0}}};
  const timespec limit{.tv_sec = timeout / kSecond, .tv_nsec = timeout % kSecond};
  if (ppoll(sources.data(), sources.size(), &limit, nullptr) <= 0) return Event::kNothing;
  if (char key = 0; sources[1].revents != 0)
    return read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' ? Event::kQuit : Event::kNothing;
  signalfd_siginfo received{};
  if (read(state_->signals, &received, sizeof received) <= 0) return Event::kNothing;
  if (received.ssi_signo == SIGTSTP) {
    state_->leave();
    std::raise(SIGSTOP);
    state_->enter();
    return Event::kRedraw;
  }
  return received.ssi_signo == SIGWINCH ? Event::kRedraw : Event::kQuit;
}

bool Foreground::has_terminal() {
  const pid_t owner = tcgetpgrp(STDOUT_FILENO);
  return owner < 0 || owner == getpgrp();
}

ScreenSize Foreground::size() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return {};
  return {size.ws_col, size.ws_row};
}

}  // namespace warptrace
