#pragma once

#include <vector>

#include "trace/trace.h"

namespace warptrace {

// A process that is silent, as in a hang, saves nothing, so its recorder knows better how it fared.
class ProcessLives {
 public:
  explicit ProcessLives(const TraceDraft& trace);

  // When it was found dead, or else as far as the recording goes.
  Time end_of(const Process& process) const;
  bool runs_on(const Process& process) const;

 private:
  const Process* recorder_behind(const Process& process) const;

  std::vector<const Process*> recorders_;
};

}  // namespace warptrace
