#include "trace/rank.h"

#include "base/system.h"
#include "base/text.h"
#include "trace/records.h"

namespace warptrace {

std::int32_t launcher_rank() { return launcher_rank(environment); }

std::int32_t launcher_rank(const std::function<std::string(const char*)>& variable) {
  // Innermost launcher first: torchrun and mpirun both run under Slurm, and then know better.
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                           "MV2_COMM_WORLD_RANK", "SLURM_PROCID"}) {
    const auto rank = parse_number<std::int32_t>(variable(name));
    if (rank && *rank >= 0) return *rank;
  }
  return kUnknown;
}

}  // namespace warptrace
