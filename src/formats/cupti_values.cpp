#include "formats/cupti_values.h"

#include <utility>

#include "base/text.h"

namespace warptrace::cupti_values {
namespace {

// The first of `values` also stands for numbers that we do not know.
template <class Enum, std::size_t kCount>
Enum pick(const Enum (&values)[kCount], std::int64_t number) {
  return values[number >= 0 && std::cmp_less(number, kCount) ? number : 0];
}

}  // namespace

CopyDirection copy_direction(std::int64_t copy_kind) {
  using enum CopyDirection;
  // Arrays count as device memory. The last three are Nsight Systems' own, for page migration.
  return pick({kUnspecified, kHostToDevice, kDeviceToHost, kHostToDevice, kDeviceToHost,
               kDeviceToDevice, kDeviceToDevice, kDeviceToDevice, kDeviceToDevice, kHostToHost,
               kPeer, kHostToDevice, kDeviceToHost, kPeer},
              copy_kind);
}

MemoryKind memory_kind(std::int64_t kind) {
  using enum MemoryKind;
  return pick({kUnspecified, kPageable, kPinned, kDevice, kDevice, kManaged, kDevice, kManaged},
              kind);
}

StreamKind stream_kind(std::int64_t flag) {
  using enum StreamKind;
  return pick({kUnspecified, kBlocking, kNonBlocking, kLegacyDefault}, flag);
}

WaitKind wait_kind(std::int64_t type) {
  using enum WaitKind;
  return pick({kUnspecified, kHostForEvent, kStreamForEvent, kHostForStream, kHostForDevice}, type);
}

OverheadKind overhead_kind(std::string_view title) {
  if (contains(title, "Loading")) return OverheadKind::kModuleLoading;
  if (contains(title, "Compiler")) return OverheadKind::kCompiling;
  if (contains(title, "Command Buffer Full")) return OverheadKind::kCommandBufferFull;
  return OverheadKind::kProfiler;
}

}  // namespace warptrace::cupti_values
