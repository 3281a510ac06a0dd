#include "process/caught_signals.h"

#include "base/error.h"

namespace warptrace {

void CaughtSignals::give_up_if_asked() {
  const std::optional<CaughtSignal> caught = wait(0);
  if (!caught) return;
  if (caught->signal == Signal::kStop) stop_ourselves();
  for (const Signal signal :
       {Signal::kHangUp, Signal::kInterrupt, Signal::kQuit, Signal::kTerminate}) {
    if (caught->signal == signal) throw Error("it was interrupted");
  }
}

}  // namespace warptrace
