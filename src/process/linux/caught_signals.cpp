#include "process/caught_signals.h"

#include "process/linux/held_signals.h"
#include "process/linux/signal_witness.h"

namespace warptrace {

struct CaughtSignals::State {
  HeldSignals signals{SIGTSTP, SIGCONT, SIGWINCH};
  SignalWitness witness;
};

CaughtSignals::CaughtSignals() : state_(std::make_unique<State>()) {}

CaughtSignals::~CaughtSignals() = default;

std::optional<CaughtSignal> CaughtSignals::wait(Time timeout) {
  const siginfo_t received = state_->signals.take(timeout);
  const int number = received.si_signo;
  if (number == SIGTSTP) return CaughtSignal{Signal::kStop, Reach::kJob};
  if (number == SIGCONT) return CaughtSignal{Signal::kContinue, Reach::kJob};
  if (number == SIGWINCH) return CaughtSignal{Signal::kWindowChange, Reach::kJob};
  if (!is_passed_on(number)) return std::nullopt;
  const bool to_the_job = state_->witness.also_received(number);
  // `timeout` signals us and then the whole job: that is one request, not two.
  if (to_the_job) HeldSignals::drop_pending(number);
  return CaughtSignal{static_cast<Signal>(number), to_the_job ? Reach::kJob : Reach::kProcess,
                      received.si_code == SI_KERNEL};
}

void CaughtSignals::stop_ourselves() { std::raise(SIGSTOP); }

}  // namespace warptrace
