#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "trace/records.h"

namespace warptrace {

// This process's rank in its job, as torchrun, Open MPI, MPICH or Slurm gives it, or kUnknown.
std::int32_t launcher_rank();

// The number of ranks, by the same launcher, or 0.
std::uint32_t launcher_world_size();

// Tells one batch job from another on the same machine; 0 outside Slurm.
std::uint64_t batch_job_id();

// The rank from another process's variables, which `variable` looks up by name.
std::int32_t launcher_rank(const std::function<std::string(const char*)>& variable);

}  // namespace warptrace
