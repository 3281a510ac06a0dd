#include "analysis/findings/faster_kernels.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::optional<Finding> conversions(const RuleContext& context) {
  const KernelClasses& classes = context.view.kernel_classes();
  FasterKernels faster(context);
  Time bound_to_layout = 0;
  for (const Index index : context.operations()) {
    const Operation& kernel = context.trace.operations[index];
    if (classes.kind_of(kernel).role == KernelRole::kConversion) faster.change(index, 0);
    if (classes.kind_of(kernel).role == KernelRole::kChannelsFirst)
      accumulate(bound_to_layout, duration(kernel));
  }
  // PyTorch's group norm would convert back and forth what channels_last spares the convolutions.
  if (bound_to_layout > faster.instances.total / 10) return std::nullopt;
  return faster.estimate_saving(
      FasterKernels::Launches::kStay,
      {.message = concat("cuDNN converts tensors to channels-last before its convolutions, and "
                         "back after them, in ",
                         context.tally(faster.instances, "kernel")),
       .fix = context.fix(Remedy::kChannelsLast) +
              " This assumes that all layers keep that layout; batch norms gain from it too."});
}

// A few such copies are the price of any model that splits heads, and often cannot go.
std::optional<Finding> contiguous_copies(const RuleContext& context) {
  constexpr double kLeastShare = 0.05;
  const KernelClasses& classes = context.view.kernel_classes();
  FasterKernels faster(context);
  for (const Index index : context.operations()) {
    const Operation& kernel = context.trace.operations[index];
    if (classes.kind_of(kernel).role == KernelRole::kStridedCopy && classes.is_users_copy(kernel))
      faster.change(index, duration(kernel) / 10);  // it also warms the cache for the next kernel
  }
  return faster.estimate_saving(
      FasterKernels::Launches::kStay,
      {.message = concat("Tensors are copied only to make them contiguous, in ",
                         context.tally(faster.instances, "kernel")),
       .fix = "Keep one order of dimensions throughout, so that transpose or permute and "
              "contiguous() can go. This assumes that the operators around them can work in that "
              "order; without contiguous() alone, they may make the same copy themselves."},
      kLeastShare);
}

}  // namespace

std::optional<Finding> memory_layout(const RuleContext& context) {
  const KernelClasses& classes = context.view.kernel_classes();
  std::optional<Finding> finding =
      classes.may_have(KernelRole::kConversion) ? conversions(context) : std::nullopt;
  if (classes.may_have(KernelRole::kStridedCopy) && context.trace.has_stacks()) {
    std::optional<Finding> copies = contiguous_copies(context);
    if (!finding || (copies && copies->saving > finding->saving)) finding = std::move(copies);
  }
  if (finding) finding->is_lower_bound = true;
  return finding;
}

}  // namespace warptrace
