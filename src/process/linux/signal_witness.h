#pragma once

#include <sys/types.h>

#include <cstdint>

namespace warptrace {

// Tells a signal sent to us alone, which we must pass on, from one sent to the whole job (Ctrl+C,
// `timeout`, a batch scheduler), which the program has received already. Linux does not say which
// it was, so an idle process stands beside us with the same signals blocked: what reaches the job
// shows up as pending there.
class SignalWitness {
 public:
  // The signals in question must be blocked already.
  SignalWitness() { start(); }
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness() { stop(); }

  // Call it once for each signal received.
  bool also_received(int signal);

  void stop();

 private:
  void start();
  std::uint64_t pending() const;

  std::uint64_t seen_ = 0;  // a bit for each signal that we have not been asked about yet
  pid_t pid_ = -1;
  int input_ = -1;  // the witness ends when this closes, also if we are killed
};

}  // namespace warptrace
