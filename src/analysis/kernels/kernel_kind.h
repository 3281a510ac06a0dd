// What the name of a library's kernel tells about it. The tables in data/analysis have the naming
// schemes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "trace/records.h"

namespace warptrace {

enum class KernelClass : std::uint8_t {
  kMatrixProduct,
  kConvolution,
  kAttention,
  kNormalisation,
  kElementwise,
  kReduction,
  kLayoutChange,
  kOptimizer,
  kCommunication,
  kWaiting,
  kUnknownClass,
};

constexpr std::array<std::string_view, 11> kKernelClassNames = {
    "matrix product", "convolution", "attention",     "normalisation", "elementwise", "reduction",
    "layout change",  "optimizer",   "communication", "waiting",       "unknown"};

constexpr std::string_view name_of(KernelClass its_class) {
  return kKernelClassNames[static_cast<std::size_t>(its_class)];
}

// What the rules need to know beyond the class.
enum class KernelRole : std::uint8_t {
  kPlain,
  kEager,  // one operator of code that is not compiled
  kLink,   // it may be part of a chain of those, but makes none: a cast, a fill, a fusion of XLA's
  kForeach,  // one operator, over many tensors
  kFused,    // a whole optimizer
  kSoftmax,  // not its logarithm, which belongs to a loss
  kSoftmaxBackward,
  kConversion,  // between channels first and channels last
  kStridedCopy,
  kPerChannel,     // a batch norm for channels first, with one block for each channel
  kChannelsFirst,  // it has no form for channels last
};

struct KernelKind {
  KernelClass its_class = KernelClass::kUnknownClass;
  KernelRole role = KernelRole::kPlain;
  std::string_view precision;  // "bf16"; "" if the name does not tell
  std::optional<bool> uses_tensor_cores;
  std::uint32_t alignment_bytes = 0;  // if it is a product's fallback for less than 16
  std::uint32_t tile_elements = 0;    // the outputs of one block of a product, or 0
};

KernelKind kind_of_kernel(std::string_view demangled);

constexpr std::array<std::string_view, 12> kCollectiveKindNames = {
    "",           "all-reduce", "all-gather", "reduce-scatter", "broadcast", "reduce",
    "all-to-all", "gather",     "scatter",    "send",           "receive",   "send and receive"};

// "" if it is unspecified, or from a newer version.
constexpr std::string_view name_of(CollectiveKind kind) {
  const auto number = static_cast<std::size_t>(kind);
  return number < kCollectiveKindNames.size() ? kCollectiveKindNames[number] : "";
}

// Nothing unless the kernel talks to other GPUs. Its name may be mangled.
std::optional<CollectiveKind> collective_of_kernel(std::string_view name);
inline bool is_communication(std::string_view kernel_name) {
  return collective_of_kernel(kernel_name).has_value();
}

// What an operator tells about its kernels: a class, and perhaps a role.
KernelKind kind_of_operator(std::string_view name);

}  // namespace warptrace
