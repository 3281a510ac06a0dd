#include "process/linux/held_signals.h"

#include <algorithm>
#include <array>

namespace warptrace {

bool is_passed_on(int signal) {
  constexpr std::array kNamed = {SIGHUP, SIGINT,  SIGQUIT,   SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                 SIGURG, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR};
  if (std::ranges::find(kNamed, signal) == kNamed.end() && (signal < SIGRTMIN || signal > SIGRTMAX))
    return false;
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

HeldSignals::HeldSignals(std::initializer_list<int> more) {
  sigemptyset(&awaited_);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (is_passed_on(signal)) sigaddset(&awaited_, signal);
  }
  // A failed write must be an error that we report, not our end.
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&awaited_, signal);
  for (const int signal : more) sigaddset(&awaited_, signal);
  sigprocmask(SIG_BLOCK, &awaited_, &previous_mask_);
  previous_child_handler_ = std::signal(SIGCHLD, SIG_DFL);  // if ignored, statuses are lost
}

HeldSignals::~HeldSignals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  while (take(0).si_signo > 0) continue;
  restore();
}

siginfo_t HeldSignals::take(Time timeout) const {
  const timespec limit{.tv_sec = timeout / kSecond, .tv_nsec = timeout % kSecond};
  siginfo_t info{};
  sigtimedwait(&awaited_, &info, &limit);
  return info;
}

void HeldSignals::drop_pending(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  const timespec now{};
  sigtimedwait(&one, nullptr, &now);
}

void HeldSignals::restore() const {
  std::signal(SIGCHLD, previous_child_handler_);
  sigprocmask(SIG_SETMASK, &previous_mask_, nullptr);
}

}  // namespace warptrace
