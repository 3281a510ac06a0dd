#include <algorithm>

#include "base/terminal.h"
#include "base/text.h"
#include "nvidia/cupti_search.h"
#include "nvidia/driver.h"
#include "nvidia/nvml.h"
#include "target/agent/jobs.h"

namespace warptrace::agent {

namespace {

CuptiNeeds needs_of_driver_and_gpus() {
  CuptiNeeds needs{.driver = cuda::driver_version()};
  if (const auto gpus = nvml::take_inventory(); gpus && !gpus->compute_capabilities.empty()) {
    needs.oldest_gpu = std::ranges::min(gpus->compute_capabilities);
    needs.newest_gpu = std::ranges::max(gpus->compute_capabilities);
  }
  return needs;
}

}  // namespace

int cupti_needs(const Arguments& /*arguments*/) {
  // Asking for the GPUs can take a second, so a machine that has a CUPTI is spared it.
  const CuptiNeeds of_driver{.driver = cuda::driver_version()};
  if (search_cupti_files([&](const std::string& path) { return cupti_fits(path, of_driver); }))
    return 0;
  const CuptiNeeds needs = needs_of_driver_and_gpus();
  print_result(concat(needs.driver.major, " ", needs.driver.minor, " ", needs.oldest_gpu, " ",
                      needs.newest_gpu, "\n"));
  return 0;
}

int try_cupti(const Arguments& arguments) {
  return arguments.size() == 1 && cupti_fits(arguments[0], needs_of_driver_and_gpus()) ? 0 : 1;
}

}  // namespace warptrace::agent
