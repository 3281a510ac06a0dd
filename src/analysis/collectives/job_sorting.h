// The files of two runs, or a run's and its stalls', have the same ranks. This tells them apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "base/interval.h"

namespace warptrace {

struct FileOfRanks {
  std::set<std::optional<std::int32_t>> ranks;
  Interval time = kNoTime;  // on a clock that all the files share
};

// The number of each file's job, from 0. No job has a rank in two files, and files that ran at the
// same time stay together where they can.
std::vector<std::size_t> number_jobs(const std::vector<FileOfRanks>& files);

}  // namespace warptrace
