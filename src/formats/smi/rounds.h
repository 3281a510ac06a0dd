#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "formats/smi/reading.h"

namespace warptrace::smi {

// How many GPUs take turns in CSV rows that do not name theirs, if that can be told: by the rhythm
// of their own times, by their being the output of one call, or by differing names and sizes.
std::optional<std::size_t> gpus_per_round(const std::vector<Reading>& rows, bool have_own_times,
                                          bool are_one_call);

}  // namespace warptrace::smi
