#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace warptrace {

// This process's rank in its job, as torchrun, Open MPI, MPICH or Slurm gives it, or kUnknown.
std::int32_t launcher_rank();

// The same from another process's variables, which `variable` looks up by name.
std::int32_t launcher_rank(const std::function<std::string(const char*)>& variable);

}  // namespace warptrace
