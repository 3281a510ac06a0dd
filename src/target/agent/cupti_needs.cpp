#include <algorithm>

#include "base/terminal.h"
#include "base/text.h"
#include "nvidia/cupti_search.h"
#include "nvidia/driver.h"
#include "nvidia/nvml.h"
#include "target/agent/jobs.h"

namespace warptrace::agent {

int cupti_needs(const Arguments& /*arguments*/) {
  CuptiNeeds needs{.driver = cuda::driver_version()};
  // Asking for the GPUs can take a second, so a machine that has a CUPTI is spared it.
  if (find_fitting_cupti(needs)) return 0;
  if (const auto gpus = nvml::take_inventory(); gpus && !gpus->compute_capabilities.empty()) {
    needs.oldest_gpu = std::ranges::min(gpus->compute_capabilities);
    needs.newest_gpu = std::ranges::max(gpus->compute_capabilities);
  }
  write_output(Output::kStdout, concat(needs.driver.major, " ", needs.driver.minor, " ",
                                       needs.oldest_gpu, " ", needs.newest_gpu, "\n"));
  return 0;
}

}  // namespace warptrace::agent
