#include "process/caught_signals.h"

#include "process/windows/console_events.h"

namespace warptrace {

struct CaughtSignals::State {
  ConsoleEvents events;
};

CaughtSignals::CaughtSignals() : state_(std::make_unique<State>()) {}

CaughtSignals::~CaughtSignals() = default;

std::optional<CaughtSignal> CaughtSignals::wait(Time timeout) {
  const std::optional<Signal> signal = state_->events.wait(timeout);
  if (!signal) return std::nullopt;
  return CaughtSignal{*signal, Reach::kJob, true};
}

// wait() never asks for it: Windows has no Ctrl+Z.
void CaughtSignals::stop_ourselves() {}

}  // namespace warptrace
