#include "trace/process_lives.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

std::optional<Time> death_of(const Process& process, const Process& recorder) {
  return parse_number<Time>(recorder.property(concat(property::kDeathTimeOf, process.source)));
}

}  // namespace

ProcessLives::ProcessLives(const TraceDraft& trace) {
  for (const Process& process : trace.processes) {
    if (process.identity.role == Role::kRecorder) recorders_.push_back(&process);
  }
}

// Snapshots of one job share a clock, and a recorder's source comes first in its file.
const Process* ProcessLives::recorder_behind(const Process& process) const {
  const Process* found = nullptr;
  for (const Process* recorder : recorders_) {
    if (recorder->identity.wall_origin == process.identity.wall_origin &&
        recorder->identity.host == process.identity.host &&
        (found == nullptr || recorder <= &process))
      found = recorder;
  }
  return found;
}

Time ProcessLives::end_of(const Process& process) const {
  const Process* recorder = recorder_behind(process);
  if (process.ended || recorder == nullptr) return process.last_time;
  return std::max(process.last_time, death_of(process, *recorder).value_or(recorder->last_time));
}

bool ProcessLives::runs_on(const Process& process) const {
  const Process* recorder = recorder_behind(process);
  return !process.ended && recorder != nullptr &&
         !recorder->property(property::kSnapshot).empty() && !death_of(process, *recorder);
}

}  // namespace warptrace
