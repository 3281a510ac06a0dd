#include "formats/rocm_transfers.h"

#include <utility>

namespace warptrace {

std::optional<Work> rocm_transfer_named(std::string_view kernel_name) {
  if (kernel_name.starts_with("__amd_rocclr_fill") || kernel_name == "FillBuffer")
    return Work{.kind = WorkKind::kMemset};
  // This one copies in any direction.
  if (kernel_name.starts_with("__amd_rocclr_copy")) return Work{.kind = WorkKind::kCopy};

  using enum CopyDirection;
  constexpr std::pair<std::string_view, CopyDirection> kCopyNames[] = {
      {"MEMORY_COPY_HOST_TO_DEVICE", kHostToDevice},     {"CopyHostToDevice", kHostToDevice},
      {"MEMORY_COPY_DEVICE_TO_HOST", kDeviceToHost},     {"CopyDeviceToHost", kDeviceToHost},
      {"MEMORY_COPY_DEVICE_TO_DEVICE", kDeviceToDevice}, {"CopyDeviceToDevice", kDeviceToDevice},
      {"MEMORY_COPY_HOST_TO_HOST", kHostToHost},         {"CopyHostToHost", kHostToHost}};
  for (const auto& [name, direction] : kCopyNames) {
    if (kernel_name == name) return Work{.kind = WorkKind::kCopy, .direction = direction};
  }
  return std::nullopt;
}

}  // namespace warptrace
