// The ledger and the changes of live memory in an HTML file: columns of variable-length integers.
// web/src/data/embedded_ledger.ts reads them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "view/ledger.h"

namespace warptrace {

struct PackedLedger {
  std::string bytes;
  std::vector<LabelId> labels;  // that it uses, perhaps more than once
};

// Outside the exact windows, what has one key is joined over ever longer cells, until about `most`
// rows are left. No cell reaches across an end of `span`, so the sums over that stay exact.
PackedLedger pack_ledger(const Scene& scene, const IntervalSet& exact, Interval span,
                         std::size_t most);

}  // namespace warptrace
