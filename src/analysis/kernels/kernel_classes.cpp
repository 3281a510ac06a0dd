#include "analysis/kernels/kernel_classes.h"

#include <map>
#include <unordered_map>

#include "analysis/demangle.h"
#include "trace/stacks/purposes.h"

namespace warptrace {

KernelClasses::KernelClasses(const Trace& trace, const CallSites& sites)
    : trace_(trace),
      sites_(sites),
      kind_of_work_(trace.works.size()),
      contexts_(trace.frames.size()) {
  std::unordered_map<StringId, Index> kind_of_name;
  for (Index index = 0; index < trace.works.size(); ++index) {
    const Work& work = trace.works[index];
    if (work.kind != WorkKind::kKernel) continue;
    const auto [known, is_new] = kind_of_name.try_emplace(work.name, kinds_.size());
    if (is_new) kinds_.push_back(kind_of_kernel(demangle(trace.text(work.name))));
    kind_of_work_[index] = known->second;
  }

  std::map<std::pair<StringId, StringId>, Context> by_function;
  for (StackId stack = 1; stack < trace.frames.size(); ++stack) {
    const CallFrame& frame = trace.frames[stack];
    Context& context = contexts_[stack] = contexts_[frame.caller];
    if (frame.kind == CallFrameKind::kNative) continue;
    const std::string_view function = trace.text(frame.function);
    const auto [own, is_new] = by_function.try_emplace({frame.file, frame.function});
    if (is_new && is_operator(frame)) {
      const KernelKind kind = kind_of_operator(function);
      own->second.operators_class = kind.its_class;
      own->second.needs_channels_first = kind.role == KernelRole::kChannelsFirst;
    }
    if (is_new && !is_operator(frame))
      own->second.is_in_optimizer =
          purpose_of(trace.text(frame.file), function) == "in the optimizer";

    // The backward pass hangs below the forward operator, whose kernels it does not run.
    if (frame.kind == CallFrameKind::kBackward) context = {};
    context.needs_channels_first |= own->second.needs_channels_first;
    context.is_in_optimizer |= own->second.is_in_optimizer;
    if (own->second.operators_class != KernelClass::kUnknownClass)
      context.operators_class = own->second.operators_class;
    if (frame.kind == CallFrameKind::kOperator && sites.is_users(frame.caller))
      context.is_users_copy = function == "aten::contiguous";
  }
}

KernelClass KernelClasses::class_of(const Operation& kernel) const {
  const KernelClass by_name = kind_of(kernel).its_class;
  const Context& context = context_of(kernel);
  if (by_name == KernelClass::kElementwise && context.is_in_optimizer)
    return KernelClass::kOptimizer;
  // cuDNN hands some convolutions to cuBLAS, and norms are partly made of general kernels.
  const bool operator_knows_better = by_name == KernelClass::kUnknownClass ||
                                     (by_name == KernelClass::kMatrixProduct &&
                                      context.operators_class == KernelClass::kConvolution) ||
                                     (by_name == KernelClass::kElementwise &&
                                      context.operators_class == KernelClass::kNormalisation);
  return operator_knows_better ? context.operators_class : by_name;
}

}  // namespace warptrace
