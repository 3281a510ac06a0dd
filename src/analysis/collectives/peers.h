#pragma once

#include <map>
#include <vector>

#include "analysis/trace_view.h"

namespace warptrace {

// Which of the ranks' kernels are one collective, for a view that holds one job. They are matched
// just as for the report.
class CollectivePeers {
 public:
  struct Part {
    Index operation = 0;
    Time waiting = 0;  // for the last rank
    bool came_last = false;
  };

  explicit CollectivePeers(const TraceView& job);

  // All ranks' parts, its own too, in the collectives that a kernel takes part in. Empty if it has
  // none, or none was matched.
  std::vector<Part> of(Index operation) const;

 private:
  std::vector<std::vector<Part>> meetings_;
  std::multimap<Index, Index> meetings_of_;  // by operation
};

}  // namespace warptrace
