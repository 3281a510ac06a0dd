// A stand-in for libnvidia-ml.
//   STANDIN_GPUS=61,120    the GPUs' compute capabilities (default 90)
#include <cstring>
#include <vector>

#include "base/system.h"
#include "base/text.h"
#include "standin/tool.h"

namespace {

std::vector<int>& gpus() {
  static std::vector<int> capabilities = [] {
    std::vector<int> listed;
    const std::string list = warptrace::environment("STANDIN_GPUS");
    for (const std::string_view entry : warptrace::split(list, ',')) {
      listed.push_back(warptrace::parse_number<int>(entry).value_or(0));
    }
    return listed.empty() ? std::vector{90} : listed;
  }();
  return capabilities;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose these names

STANDIN_EXPORT int nvmlInit_v2() { return 0; }
STANDIN_EXPORT int nvmlShutdown() { return 0; }

STANDIN_EXPORT int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::strncpy(version, "580.65.06", size);
  return 0;
}

STANDIN_EXPORT int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(gpus().size());
  return 0;
}

STANDIN_EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, int** device) {
  *device = &gpus().at(index);
  return 0;
}

STANDIN_EXPORT int nvmlDeviceGetCudaComputeCapability(const int* device, int* major, int* minor) {
  *major = *device / 10;
  *minor = *device % 10;
  return 0;
}

// NOLINTEND(readability-identifier-naming)
