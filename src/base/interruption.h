// Lets another thread stop long work, in a process that must outlive it.
//
//   const InterruptibleScope scope(&wants_to_stop);
//   make_report(view);   // throws Interrupted soon after the flag is set
#pragma once

#include <atomic>
#include <exception>

namespace warptrace {

using InterruptFlag = std::atomic<bool>;

// It is no Error, so that no reader takes it for a fault of its file.
struct Interrupted : std::exception {};

// For as long as it lives, this thread heeds the flag, which may be null.
class InterruptibleScope {
 public:
  explicit InterruptibleScope(const InterruptFlag* flag);
  InterruptibleScope(const InterruptibleScope&) = delete;
  InterruptibleScope& operator=(const InterruptibleScope&) = delete;
  ~InterruptibleScope();

 private:
  const InterruptFlag* outer_;
};

// This thread's, or null. A thread that helps it should heed the same.
const InterruptFlag* interrupt_flag();

inline void throw_if_interrupted(const InterruptFlag* flag = interrupt_flag()) {
  if (flag != nullptr && *flag) throw Interrupted();
}

}  // namespace warptrace
