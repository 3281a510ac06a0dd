#include "collector/memory/allocator_hook.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "base/library.h"

namespace warptrace {
namespace {

// The names spell out the arguments, so a release that changes those is not hooked.
constexpr const char* kReportUsage = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* kReportFailure = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";

// c10::Device is a type and an index of a byte each, and travels in one register. All of that is
// passed on, should it ever grow.
using TorchDevice = std::uint64_t;
constexpr std::uint8_t kCudaDevice = 1;

struct {
  void (*listener)(const AllocatorEvent& event) = nullptr;
  void (*report_usage)(void*, std::int64_t, std::size_t, std::size_t, TorchDevice) = nullptr;
  void (*report_failure)(std::int64_t, std::size_t, std::size_t, TorchDevice) = nullptr;
} allocator;

void tell(AllocatorEvent event, TorchDevice device) {
  event.device = static_cast<std::uint8_t>(device >> 8);
  if (static_cast<std::uint8_t>(device) == kCudaDevice) allocator.listener(event);
}

void on_usage(void* address, std::int64_t bytes, std::size_t live, std::size_t reserved,
              TorchDevice device) {
  if (address != nullptr)
    tell({reinterpret_cast<std::uintptr_t>(address), bytes, live, reserved}, device);
  allocator.report_usage(address, bytes, live, reserved, device);
}

void on_failure(std::int64_t bytes, std::size_t live, std::size_t reserved, TorchDevice device) {
  tell({0, bytes, live, reserved}, device);
  allocator.report_failure(bytes, live, reserved, device);
}

void* redirect_reports(std::string_view name) {
  if (name == kReportUsage) return reinterpret_cast<void*>(on_usage);
  return name == kReportFailure ? reinterpret_cast<void*>(on_failure) : nullptr;
}

}  // namespace

bool hook_torch_allocator(void (*listener)(const AllocatorEvent& event)) {
  const std::vector<std::string> libraries = loaded_libraries();
  const auto found = std::ranges::find_if(
      libraries, [](const std::string& path) { return path.ends_with("/libc10_cuda.so"); });
  if (found == libraries.end()) return false;
  const Library library(*found);
  allocator.listener = listener;
  if (library.bind(allocator.report_usage, kReportUsage) &&
      library.bind(allocator.report_failure, kReportFailure))
    hook_imports(redirect_reports);
  return true;
}

}  // namespace warptrace
