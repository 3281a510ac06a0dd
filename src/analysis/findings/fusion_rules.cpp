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

std::string fix_for_update(const RuleContext& context, const Operation& kernel) {
  const bool is_own_loop = context.trace.has_stacks() && context.view.kernel_classes().class_of(
                                                             kernel) != KernelClass::kOptimizer;
  return concat(
      is_own_loop ? "Update all tensors at once with a torch._foreach_ operator, such as "
                    "_foreach_lerp_ for a moving average, and put several such under torch.compile."
                  : "Give Adam, AdamW or SGD fused=True, and no foreach argument. For another "
                    "optimizer, call torch.compile(optimizer.step).",
      " This assumes floating-point tensors on the GPU.");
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
  if (faster.instances.count == 0) return std::nullopt;
  const bool is_foreach = sort == Sort::kForeachUpdate;
  const std::string kernels = context.tally(faster.instances, "kernel");
  return faster.estimate_saving(
      FasterKernels::Launches::kGo,
      {.message = is_foreach ? concat("The update goes over all parameters ", passes, " times, in ",
                                      kernels)
                             : concat("Each parameter is updated by ", passes,
                                      " kernels of its own, ", kernels, " in all"),
       .fix = fix_for_update(context, *faster.instances.operation)},
      is_foreach ? kLeastShareOfForeach : 0);
}

// How long a fused kernel takes, against the products that it replaces. In 16 bits those mostly
// write and read the scores, which it keeps on the chip. In 32 bits it works at full precision, and
// so gains nothing over products in TF32. In 64 there is none.
std::optional<double> fused_to_products(std::string_view precision) {
  if (precision == "fp64" || precision == "tf32") return std::nullopt;
  return precision == "fp32" ? 1.6 : 0.6;
}

}  // namespace

std::optional<Finding> unfused_attention(const RuleContext& context) {
  const Trace& trace = context.trace;
  const KernelClasses& classes = context.view.kernel_classes();
  FasterKernels faster(context);
  bool has_forward_pass = false;
  for (const FusibleGroup& group : context.fusible_groups()) {
    if (group.sort != Sort::kAttention && group.sort != Sort::kAttentionBackward) continue;
    const std::optional<double> factor =
        fused_to_products(classes.kind_of(trace.operations[group.operations.front()]).precision);
    if (!factor) continue;
    std::vector<Index> products;
    std::ranges::copy_if(group.operations, std::back_inserter(products), [&](Index index) {
      return classes.class_of(trace.operations[index]) == KernelClass::kMatrixProduct;
    });
    fuse(trace, group, working_time(trace, products) * *factor, faster);
    has_forward_pass |= group.sort == Sort::kAttention;
  }
  if (!has_forward_pass) return std::nullopt;
  return faster.estimate_saving(
      FasterKernels::Launches::kGo,
      {.message = concat("Attention is computed as product, softmax and product, with all its "
                         "scores going through memory, in ",
                         context.tally(faster.instances, "kernel")),
       .fix = context.fix(Remedy::kFuseAttention) +
              " This assumes that a head has at most 256 dimensions, and that neither the "
              "attention weights nor a bias's gradient are needed."});
}

std::optional<Finding> unfused_optimizer(const RuleContext& context) {
  std::optional<Finding> single = fuse_updates(context, Sort::kUpdate);
  return single ? single : fuse_updates(context, Sort::kForeachUpdate);
}

// Any model that is not compiled has some chains, and compiling a library's whole model is no
// small change.
std::optional<Finding> unfused_elementwise(const RuleContext& context) {
  constexpr double kLeastShare = 0.1;
  constexpr double kLeastShareInLibrary = 0.2;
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
  const std::vector<LineShare> lines = faster.instances.where();
  const bool is_in_library = !lines.empty() && lines.front().inside &&
                             context.view.traits().framework == Framework::kPyTorch;
  return faster.estimate_saving(
      FasterKernels::Launches::kGo,
      {.message = concat("Elementwise operators run in chains of up to ", longest_chain,
                         ", each making its own pass over memory, in ",
                         context.tally(faster.instances, "kernel")),
       .fix = context.fix(is_in_library ? Remedy::kCompileModel : Remedy::kFuseElementwise) +
              " This assumes that only the result of each chain is needed."},
      is_in_library ? kLeastShareInLibrary : kLeastShare);
}

}  // namespace warptrace
