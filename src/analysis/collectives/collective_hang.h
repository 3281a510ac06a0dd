#pragma once

#include <optional>
#include <vector>

#include "analysis/collectives/rank_standing.h"
#include "analysis/failure.h"

namespace warptrace {

// Nothing unless a rank hangs in a collective. Of several that hang, it names the one that the
// others follow from. If a rank's host is known to hang, a shorter wait for it will do.
std::optional<RunFailure> explain_collective_hang(const std::vector<RankStanding>& standings,
                                                  bool has_hung_host);

}  // namespace warptrace
