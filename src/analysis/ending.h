#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "trace/properties.h"
#include "trace/trace.h"

namespace warptrace {

// How the recorded command ended. Other tools' traces do not say.
class Ending {
 public:
  explicit Ending(const Trace& trace) {
    const Process* recorder = recorder_of(trace);
    if (recorder == nullptr) return;
    signal_ = recorder->property(property::kExitSignal);
    status_ = parse_number<std::int64_t>(recorder->property(property::kExitStatus));
    was_signalled_ = !recorder->property(property::kAskedToStop).empty();
    has_window_ = !recorder->property(property::kWindow).empty();
    is_snapshot_ = !recorder->property(property::kSnapshot).empty();
  }

  bool is_known() const { return status_ || !signal_.empty(); }
  bool is_success() const { return signal_.empty() && status_ == 0; }
  bool is_snapshot() const { return is_snapshot_; }
  bool has_window() const { return has_window_; }

  // By Ctrl+C or a polite kill, also as a shell or Windows reports those. A program that handles
  // the signal may then exit with any status.
  bool was_asked_to_stop() const {
    constexpr std::int64_t kControlCExit = 0xC000013A;
    return signal_.empty() ? was_signalled_ ||
                                 is_any({129, 130, 143, kControlCExit, kControlCExit - (1LL << 32)})
                           : signal_ == "SIGINT" || signal_ == "SIGTERM" || signal_ == "SIGHUP";
  }
  // From outside. 124 is the status of `timeout`.
  bool was_stopped() const {
    return was_asked_to_stop() || signal_ == "SIGKILL" || signal_ == "SIGQUIT" ||
           is_any({124, 137});
  }
  bool was_killed() const { return signal_ == "SIGKILL" || is_any({137}); }

  std::string describe() const {
    return signal_.empty() ? concat("exited with status ", status_.value_or(0))
                           : concat("was ended by ", signal_);
  }

  // What follows "until".
  std::string describe_end() const {
    if (is_snapshot_) return "this snapshot";
    return is_known() ? "the program " + describe() : "the recording ended";
  }

 private:
  bool is_any(std::initializer_list<std::int64_t> statuses) const {
    return status_ && std::ranges::count(statuses, *status_) > 0;
  }

  std::string_view signal_;
  std::optional<std::int64_t> status_;
  bool was_signalled_ = false;
  bool has_window_ = false;
  bool is_snapshot_ = false;
};

// A process notes only now and then that the same kernel still runs.
inline Time last_seen(const Trace& trace, Index process) {
  const Process& own = trace.processes[process];
  return own.runs_on && trace.traced.end != kForever ? std::max(own.last_time, trace.traced.end)
                                                     : own.last_time;
}

}  // namespace warptrace
