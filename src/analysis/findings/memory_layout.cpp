#include "analysis/findings/faster_kernels.h"
#include "base/text.h"

namespace warptrace {
namespace {

// With few channels, such a kernel leaves most of the GPU's threads unused. Its form for channels
// last does not, and takes under half as long.
bool is_narrow_batch_norm(const RuleContext& context, const Operation& kernel) {
  return context.view.kernel_classes().kind_of(kernel).role == KernelRole::kPerChannel &&
         block_count(context.trace.work_of(kernel)) <=
             2.0 * context.trace.multiprocessors_for(kernel);
}

std::optional<Finding> channels_first(const RuleContext& context) {
  const KernelClasses& classes = context.view.kernel_classes();
  FasterKernels faster(context);
  Time converting = 0;
  Time bound_to_layout = 0;
  for (const Index index : context.operations()) {
    const Operation& kernel = context.trace.operations[index];
    if (classes.needs_channels_first(kernel)) accumulate(bound_to_layout, duration(kernel));
    if (is_narrow_batch_norm(context, kernel)) faster.change(index, duration(kernel) / 2);
    if (classes.kind_of(kernel).role != KernelRole::kConversion) continue;
    faster.change(index, 0);
    accumulate(converting, duration(kernel));
  }
  // Some layers would convert back and forth what channels_last spares the convolutions.
  if (converting == 0 || bound_to_layout > faster.instances.total / 20) return std::nullopt;
  const Time normalising = faster.instances.total - converting;
  return faster.estimate_saving(
      FasterKernels::Launches::kStay,
      {.message = concat(
           "The images are channels-first, so cuDNN converts them around its convolutions for ",
           context.how_long(converting),
           normalising == 0 ? ""
                            : ", and batch norms leave much of the GPU unused for " +
                                  context.how_long(normalising)),
       .fix =
           context.fix(Remedy::kChannelsLast) + " This assumes that all layers keep that layout."});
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
      classes.may_have(KernelRole::kConversion) ? channels_first(context) : std::nullopt;
  if (classes.may_have(KernelRole::kStridedCopy) && context.trace.has_stacks()) {
    std::optional<Finding> copies = contiguous_copies(context);
    if (!finding || (copies && copies->saving > finding->saving)) finding = std::move(copies);
  }
  if (finding) finding->is_lower_bound = true;
  return finding;
}

}  // namespace warptrace
