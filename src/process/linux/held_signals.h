#pragma once

#include <csignal>
#include <initializer_list>

#include "base/nanoseconds.h"

namespace warptrace {

// Every signal that another process may mean for the program, unless it is ignored, as under nohup.
// Stopping and continuing act on the whole job anyway.
bool is_passed_on(int signal);

// While it exists, the signals that we pass on, and `more`, wait to be collected and cannot end us.
class HeldSignals {
 public:
  explicit HeldSignals(std::initializer_list<int> more = {});
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  // si_signo is 0 if none came.
  siginfo_t take(Time timeout) const;
  static void drop_pending(int signal);

  // Safe between fork and exec.
  void restore() const;

 private:
  sigset_t awaited_{};
  sigset_t previous_mask_{};
  void (*previous_child_handler_)(int) = nullptr;
};

}  // namespace warptrace
