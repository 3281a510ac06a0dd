#pragma once

#include <memory>
#include <optional>

#include "base/nanoseconds.h"
#include "process/command.h"

namespace warptrace {

struct CaughtSignal {
  Signal signal;  // Ctrl+Z is kStop
  Reach reach;
  bool is_from_keyboard = false;
};

// While one exists, the signals that are meant for a program that we stand in for do not act on us,
// but are reported by wait().
class CaughtSignals {
 public:
  CaughtSignals();
  CaughtSignals(const CaughtSignals&) = delete;
  CaughtSignals& operator=(const CaughtSignals&) = delete;
  ~CaughtSignals();

  // It may return early with nothing.
  std::optional<CaughtSignal> wait(Time timeout);

  // Throws Error if a signal has asked us to end, so that destructors can clean up.
  void give_up_if_asked();

  // Does what Ctrl+Z would have done, and returns when we are continued.
  static void stop_ourselves();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warptrace
