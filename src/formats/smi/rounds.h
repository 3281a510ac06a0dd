#pragma once

#include <cstddef>
#include <vector>

#include "formats/smi/reading.h"

namespace warptrace::smi {

struct RoundHints {
  bool have_own_times = false;
  bool may_be_one_call = false;  // a header or a date stands between them and the next rows
  std::size_t gpu_count = 0;     // if it is known
};

// Numbers the GPUs of CSV rows that do not name theirs: by the rhythm of their times, by their
// being the output of one call, or by differing names and sizes. Rows of a round that lacks one
// get no number. Returns how many GPUs take turns, or 0 if that cannot be told, and all are GPU 0.
std::size_t number_gpus(std::vector<Reading>& rows, RoundHints hints);

}  // namespace warptrace::smi
