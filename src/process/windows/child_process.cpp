#include "process/child_process.h"

#include "process/windows/console_events.h"
#include "process/windows/spawn.h"

namespace warptrace {

// The program shares our console, so Windows gives it each Ctrl+C by itself.
struct ChildProcess::State {
  ConsoleEvents events;
  Spawned child;
  std::optional<ExitStatus> status;
  bool interrupted = false;
  bool was_asked_to_stop = false;
};

ChildProcess::ChildProcess(const Command& command) : state_(std::make_unique<State>()) {
  const ChildHandles handles = {inheritable_copy(GetStdHandle(STD_INPUT_HANDLE)),
                                inheritable_copy(GetStdHandle(STD_OUTPUT_HANDLE)),
                                inheritable_copy(GetStdHandle(STD_ERROR_HANDLE))};
  state_->child = spawn(command, handles, 0, false);
}

std::uint32_t ChildProcess::pid() const { return GetProcessId(state_->child.process.get()); }

ChildProcess::~ChildProcess() { ignore_keys_for_a_moment(); }

void ChildProcess::leave_streams_to_it() {
  close_if_pipe(STD_INPUT_HANDLE);
  close_if_pipe(STD_OUTPUT_HANDLE);
}

void ChildProcess::wait(Time timeout) {
  State& state = *state_;
  const auto signal =
      state.events.wait(timeout, state.status ? nullptr : state.child.process.get());
  state.interrupted |= signal && state.status;
  state.was_asked_to_stop |= signal && !state.status;
  if (!state.status) state.status = state.child.wait(0);
}

const std::optional<ExitStatus>& ChildProcess::status() const { return state_->status; }

bool ChildProcess::has_background_jobs() const {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION totals{};
  QueryInformationJobObject(state_->child.job.get(), JobObjectBasicAccountingInformation, &totals,
                            sizeof totals, nullptr);
  return state_->status && totals.ActiveProcesses > 0;
}

bool ChildProcess::was_asked_to_stop() const { return state_->was_asked_to_stop; }

bool ChildProcess::interrupted() const { return state_->interrupted; }

}  // namespace warptrace
