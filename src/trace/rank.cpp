#include "trace/rank.h"

#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

struct LauncherVariables {
  const char* rank;
  const char* size;
};

// Innermost launcher first: torchrun and mpirun both run under Slurm, and then know better.
constexpr LauncherVariables kLaunchers[] = {{"RANK", "WORLD_SIZE"},
                                            {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                            {"PMI_RANK", "PMI_SIZE"},
                                            {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                            {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                            {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

}  // namespace

std::int32_t launcher_rank() { return launcher_rank(environment); }

std::uint64_t batch_job_id() {
  return parse_number<std::uint64_t>(environment("SLURM_JOB_ID")).value_or(0);
}

std::uint32_t launcher_world_size() {
  for (const LauncherVariables& launcher : kLaunchers) {
    if (!environment(launcher.rank).empty())
      return parse_number<std::uint32_t>(environment(launcher.size)).value_or(0);
  }
  return 0;
}

std::int32_t launcher_rank(const std::function<std::string(const char*)>& variable) {
  for (const LauncherVariables& launcher : kLaunchers) {
    const auto rank = parse_number<std::int32_t>(variable(launcher.rank));
    if (rank && *rank >= 0) return *rank;
  }
  return kUnknown;
}

}  // namespace warptrace
