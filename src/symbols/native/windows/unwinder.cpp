#include "symbols/native/unwinder.h"

#include <array>

#include "base/windows/win32.h"

namespace warptrace {

// Windows does not tell the slots, so its stacks start here and are not remembered.
std::vector<ReturnAddress> unwind(const void* /*anchor*/, const LoadedModule& boundary) {
  std::array<void*, kMaxNativeFrames> addresses{};
  const std::size_t count = CaptureStackBackTrace(0, kMaxNativeFrames, addresses.data(), nullptr);
  std::vector<ReturnAddress> frames;
  for (std::size_t index = 0; index < count; ++index) {
    frames.push_back({reinterpret_cast<std::uintptr_t>(addresses[index])});
    if (boundary.holds(frames.back().value)) break;
  }
  return frames;
}

}  // namespace warptrace
