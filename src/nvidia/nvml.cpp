#include "nvidia/nvml.h"

#include <array>

#include "base/error.h"
#include "base/system.h"

namespace warptrace::nvml {

std::optional<Library> load_library() {
  // Under WSL2 a distribution's own copy, which cannot work there, may hide the right one.
  const std::vector<std::string> names =
      kWindows
          ? std::vector<std::string>{"nvml.dll", environment("ProgramW6432") +
                                                     "/NVIDIA Corporation/NVSMI/nvml.dll"}
          : std::vector<std::string>{"/usr/lib/wsl/lib/libnvidia-ml.so.1", "libnvidia-ml.so.1"};
  for (const std::string& name : names) {
    try {
      return Library(name);
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

std::optional<Inventory> take_inventory() {
  const std::optional<Library> library = load_library();
  int (*init)() = nullptr;
  int (*shutdown)() = nullptr;
  int (*get_driver_version)(char*, unsigned) = nullptr;
  int (*get_count)(unsigned*) = nullptr;
  int (*get_device)(unsigned, void**) = nullptr;
  int (*get_capability)(void*, int*, int*) = nullptr;
  const bool started =
      library && library->bind(init, "nvmlInit_v2") && library->bind(shutdown, "nvmlShutdown") &&
      library->bind(get_driver_version, "nvmlSystemGetDriverVersion") &&
      library->bind(get_count, "nvmlDeviceGetCount_v2") &&
      library->bind(get_device, "nvmlDeviceGetHandleByIndex_v2") &&
      library->bind(get_capability, "nvmlDeviceGetCudaComputeCapability") && init() == 0;
  if (!started) return std::nullopt;

  Inventory inventory;
  std::array<char, 96> version{};
  if (get_driver_version(version.data(), version.size()) == 0)
    inventory.driver_version = version.data();
  unsigned count = 0;
  get_count(&count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    int major = 0;
    int minor = 0;
    if (get_device(index, &device) == 0 && get_capability(device, &major, &minor) == 0) {
      inventory.compute_capabilities.push_back(static_cast<std::uint32_t>(10 * major + minor));
    }
  }
  shutdown();
  return inventory;
}

}  // namespace warptrace::nvml
