// The rules about kernels that could be one. kernels/fusible_groups.h finds those.
#include <cmath>

#include "analysis/findings/faster_kernels.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

using Sort = FusibleGroup::Sort;

// The group's longest kernel becomes the fused one.
void fuse(const Trace& trace, const FusibleGroup& group, double fused_time, FasterKernels& faster) {
  const auto length = [&](Index index) { return duration(trace.operations[index]); };
  const Index longest = std::ranges::max(group.operations, {}, length);
  for (const Index index : group.operations)
    faster.change(index, index == longest ? kEmptyKernelTime + static_cast<Time>(fused_time) : 0);
}

// The time in which they move data.
double working_time(const Trace& trace, const std::vector<Index>& operations) {
  double sum = 0;
  for (const Index index : operations)
    sum += static_cast<double>(
        std::max<Time>(duration(trace.operations[index]) - kEmptyKernelTime, 0));
  return sum;
}

// An operator reads one or two arrays and writes one. A fused update reads and writes the weights,
// reads the gradients, and does both for a state, which takes about three operators to update.
double share_left_of_update(std::size_t passes) {
  constexpr double kArraysPerOperator = 2.5;
  constexpr double kEfficiency = 0.8;  // of a kernel over many tensors, against a simple one
  const auto count = static_cast<double>(passes);
  const double states = std::min(2.0, std::floor(count / 3));
  return std::min(1.0, (3 + 2 * states) / (kArraysPerOperator * count) / kEfficiency);
}

std::optional<Finding> fuse_updates(const RuleContext& context, Sort sort) {
  // PyTorch's default is good enough unless the model is large for its batch.
  constexpr double kLeastShareOfForeach = 0.1;
  FasterKernels faster(context);
  std::size_t passes = 0;
  for (const FusibleGroup& group : context.fusible_groups()) {
    if (group.sort != sort) continue;
    fuse(context.trace, group,
         working_time(context.trace, group.operations) * share_left_of_update(group.passes),
         faster);
    passes = std::max(passes, group.passes);
  }
  const bool is_foreach = sort == Sort::kForeachUpdate;
  return faster.estimate_saving(
      FasterKernels::Launches::kGo,
      {.message = concat(
           is_foreach ? "The optimizer goes over all parameters " : "Each parameter is updated by ",
           passes, is_foreach ? " times, in " : " kernels of its own, ",
           context.tally(faster.instances, "kernel"), is_foreach ? "" : " in all"),
       .fix = "Give the optimizer fused=True, which Adam, AdamW and SGD take, and drop any foreach "
              "argument. In an update of your own, use torch._foreach_ operators under "
              "torch.compile. This assumes floating-point parameters on the GPU."},
      is_foreach ? kLeastShareOfForeach : 0);
}

}  // namespace

// The products mostly write and read the scores, which a fused kernel keeps on the chip.
std::optional<Finding> unfused_attention(const RuleContext& context) {
  constexpr double kShareLeftOfProducts = 0.6;
  const KernelClasses& classes = context.view.kernel_classes();
  FasterKernels faster(context);
  std::uint64_t layers = 0;
  for (const FusibleGroup& group : context.fusible_groups()) {
    if (group.sort != Sort::kAttention && group.sort != Sort::kAttentionBackward) continue;
    std::vector<Index> products;
    std::ranges::copy_if(group.operations, std::back_inserter(products), [&](Index index) {
      return classes.class_of(context.trace.operations[index]) == KernelClass::kMatrixProduct;
    });
    fuse(context.trace, group, working_time(context.trace, products) * kShareLeftOfProducts,
         faster);
    layers += group.sort == Sort::kAttention ? 1 : 0;
  }
  if (layers == 0) return std::nullopt;
  return faster.estimate_saving(
      FasterKernels::Launches::kGo,
      {.message = concat("Attention is computed ", context.how_many(layers, "time"),
                         " as product, softmax and product, with all its scores going through "
                         "memory, in ",
                         context.tally(faster.instances, "kernel")),
       .fix = context.fix(Remedy::kFuseAttention) +
              " This assumes that nothing else needs the attention weights."});
}

std::optional<Finding> unfused_optimizer(const RuleContext& context) {
  std::optional<Finding> single = fuse_updates(context, Sort::kUpdate);
  return single ? single : fuse_updates(context, Sort::kForeachUpdate);
}

// Any model that is not compiled has some chains, and compiling is no small change.
std::optional<Finding> unfused_elementwise(const RuleContext& context) {
  constexpr double kLeastShare = 0.1;
  constexpr double kFusedToLongest = 1.25;  // it has a few more inputs and outputs
  const Trace& trace = context.trace;
  FasterKernels faster(context);
  std::size_t longest_chain = 0;
  for (const FusibleGroup& group : context.fusible_groups()) {
    if (group.sort != Sort::kChain) continue;
    Time longest = 0;
    for (const Index index : group.operations)
      longest = std::max(longest, duration(trace.operations[index]));
    fuse(trace, group, static_cast<double>(longest) * kFusedToLongest, faster);
    longest_chain = std::max(longest_chain, group.operations.size());
  }
  return faster.estimate_saving(
      FasterKernels::Launches::kGo,
      {.message = concat("Elementwise operators run in chains of up to ", longest_chain,
                         ", each writing its result to memory for the next to read, in ",
                         context.tally(faster.instances, "kernel")),
       .fix = context.fix(Remedy::kFuseElementwise) +
              " This assumes that only the result of each chain is needed."},
      kLeastShare);
}

}  // namespace warptrace
