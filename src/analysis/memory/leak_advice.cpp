#include "analysis/memory/leak_advice.h"

#include <algorithm>

#include "analysis/findings/fixes.h"
#include "base/text.h"

namespace warptrace {

LeakAdvice advise_on_leak(const TraceView& view, const std::vector<Holding>& kept,
                          bool replaces_blocks) {
  std::vector<Holding> activations;
  std::ranges::copy_if(kept, std::back_inserter(activations), &Holding::awaits_backward);
  const Holding largest = std::ranges::max(kept, {}, &Holding::bytes);
  // A graph has several tensors. One from each pass is a result that the program keeps, detached or
  // not, and no_grad() would not free it.
  const bool are_results = activations.size() == 1 && activations[0].passes > 1 &&
                           activations[0].blocks <= activations[0].passes;
  if (bytes_in(activations) > bytes_in(kept) / 2 && !are_results) {
    for (Holding& holding : activations) holding.stack = holding.in_loop;
    const std::vector<LineShare> calls = lines_holding(view.call_sites(), activations);
    return {true, concat("Run ", calls.empty() ? "that code" : calls.front().short_name(),
                         " under torch.no_grad(). If a backward pass is meant to follow, call it "
                         "after each batch.")};
  }
  Remedy remedy = replaces_blocks ? Remedy::kJoinOnce : Remedy::kKeepLess;
  if (!view.memory_blocks().are_a_closed_pool() && largest.source != MemorySource::kTensors &&
      view.memory_blocks().has_tensors(largest.process))
    remedy = Remedy::kFreeMemory;
  const bool has_run_a_model = view.kernel_classes().may_have([](const KernelKind& kind) {
    return kind.its_class == KernelClass::kMatrixProduct ||
           kind.its_class == KernelClass::kConvolution;
  });
  const bool may_be_weights =
      largest.source == MemorySource::kTensors && !replaces_blocks && !has_run_a_model;
  return {false, concat(fix_for(remedy, view.traits()),
                        may_be_weights
                            ? " If they are a model's weights, lower their precision or shard them."
                            : "")};
}

}  // namespace warptrace
