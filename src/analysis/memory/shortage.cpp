#include "analysis/memory/shortage.h"

#include <algorithm>
#include <map>

#include "analysis/findings/fixes.h"
#include "analysis/memory/leak_advice.h"
#include "analysis/memory/rebuilt_buffers.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// With expandable segments a tensor may span several, so neighbours count as one.
std::optional<std::uint64_t> largest_gap(std::vector<MemoryBlock> blocks, bool joins_neighbours) {
  std::erase_if(blocks, [](const MemoryBlock& block) {
    return block.source == MemorySource::kCuda || block.is_only_a_total;
  });
  std::ranges::sort(blocks, {}, [](const MemoryBlock& block) {
    return std::pair(block.address, block.source == MemorySource::kTensors);
  });
  std::optional<std::uint64_t> largest;
  std::uint64_t free_from = 0;
  std::uint64_t segment_end = 0;
  const auto close_gap = [&](std::uint64_t end) {
    if (end > free_from) largest = std::max(largest.value_or(0), end - free_from);
  };
  for (const MemoryBlock& block : blocks) {
    if (block.source == MemorySource::kTensors) {
      close_gap(std::min(block.address, segment_end));
      free_from = block.address + block.bytes;
      continue;
    }
    if (!joins_neighbours || block.address != segment_end) {
      close_gap(segment_end);
      free_from = std::max(free_from, block.address);
    }
    segment_end = block.address + block.bytes;
  }
  close_gap(segment_end);
  return largest;
}

class Diagnosis {
 public:
  Diagnosis(const TraceView& view, const Refusal& refusal, bool has_steps)
      : view_(view), trace_(view.trace()), blocks_(view.memory_blocks()), refusal_(refusal) {
    const MemoryLevel level = level_at(trace_, blocks_, refusal.device, refusal.time);
    std::vector<MemoryBlock> held = blocks_.held_at(refusal.device, level.moment());
    result_ = {.gpu = trace_.devices[refusal.device].properties.ordinal,
               .requested = refusal.bytes,
               .shares = shares_at(trace_, blocks_, refusal.device, level)};
    if (blocks_.are_a_closed_pool()) {
      result_.closed_pool = name_of(view.traits().framework);
    } else {
      holdings_ = judge_holdings(trace_, view.call_sites(), held);
      result_.owners = lines_holding(view.call_sites(), holdings_);
      result_.largest_owners_parts = parts_of_largest(trace_, view.call_sites(), holdings_);
      add_rebuilt_buffers(level.moment());
    }
    if (has_steps) add_growers();
    add_unseen_processes();
    is_expandable_ = std::ranges::any_of(held, [this](const MemoryBlock& block) {
      return block.source == MemorySource::kSegment && was_mapped(block);
    });
    std::erase_if(held, [&](const MemoryBlock& block) {
      return trace_.process_of(block) != refusal.process;
    });
    result_.largest_cached_block = largest_gap(std::move(held), is_expandable_);
  }

  // Of the things that are large and without which the request would have fitted, the largest.
  MemoryShortage conclude() && {
    const std::vector<Holding> kept = those([this](const Holding& holding) {
      return holding.pile == Holding::Pile::kByPasses || is_forgotten_forward_pass(holding);
    });
    const std::uint64_t cached = result_.shares.cached;
    const std::uint64_t others =
        refusal_.has_reached_cuda ? result_.shares.other_processes.value_or(0) : 0;
    const std::uint64_t largest = std::max({bytes_in(kept), cached, others}, [this](auto one,
                                                                                    auto other) {
      return std::pair(would_have_helped(one), one) < std::pair(would_have_helped(other), other);
    });
    const std::vector<Holding> piles =
        those([](const Holding& holding) { return holding.pile != Holding::Pile::kNoPile; });
    if (!would_have_helped(largest)) {
      would_have_helped(bytes_in(piles)) ? blame_leak(piles) : blame_size();
    } else if (largest == others) {
      blame_other_process();
    } else if (largest == cached) {
      blame_fragmentation();
    } else {
      blame_leak(kept);
    }
    return std::move(result_);
  }

 private:
  bool was_mapped(const MemoryBlock& block) const {
    const Call* next = std::ranges::upper_bound(trace_.calls, block.start, {}, &Call::start);
    return next != trace_.calls.begin() && trace_.text(std::prev(next)->name) == "cuMemSetAccess";
  }

  // CUDA had less free than was asked for, whatever the last samples said.
  void add_unseen_processes() {
    MemoryShares& shares = result_.shares;
    const std::uint64_t free = shares.free().value_or(0);
    const std::uint64_t requested = refusal_.bytes.value_or(free);
    if (!refusal_.has_reached_cuda || !shares.contexts || free < requested ||
        free - requested < shares.capacity.value_or(0) / 20)
      return;
    shares.other_processes = shares.other_processes.value_or(0) + free - requested;
  }

  // A model has keys and values in each of its layers.
  void add_rebuilt_buffers(MemoryMoment moment) {
    constexpr std::uint64_t kMinKeysAndValues = 4;
    const std::set<StackId> stacks = find_rebuilt_buffers(trace_, blocks_, refusal_.device, moment);
    const auto is_rebuilt = [&](const Holding& holding) {
      return holding.pile == Holding::Pile::kNoPile && stacks.contains(holding.stack);
    };
    const std::vector<Holding> rebuilt = those(is_rebuilt);
    if (rebuilt.empty()) return;
    const std::uint64_t bytes = bytes_in(rebuilt);
    const std::uint64_t largest = std::ranges::max(rebuilt, {}, &Holding::bytes).bytes;
    std::uint64_t large_ones = 0;
    for (const Holding& holding : rebuilt)
      large_ones += holding.bytes > largest / 4 ? holding.blocks : 0;
    if (large_ones >= kMinKeysAndValues) {
      keys_and_values_ = bytes;
      return;
    }
    replaced_ = bytes;
    for (Holding& holding : holdings_) {
      if (is_rebuilt(holding)) holding.pile = Holding::Pile::kByPasses;
    }
  }

  // The steps give the pace, and show a leak also where there are no stacks.
  void add_growers() {
    std::map<std::tuple<Index, MemorySource, StackId>, const Grower*> growers;
    for (const Grower& grower : view_.memory_growth().growers) {
      if (grower.device != refusal_.device || grower.source == MemorySource::kPinned) continue;
      if (blocks_.are_a_closed_pool()) holdings_.push_back(grower);
      growers[{grower.process, grower.source, grower.stack}] = &grower;
    }
    for (Holding& holding : holdings_) {
      const auto found = growers.find({holding.process, holding.source, holding.stack});
      if (found == growers.end()) continue;
      if (found->second->way == Grower::Way::kKeepsBlocks) holding.pile = Holding::Pile::kByPasses;
      if (holding.pile == Holding::Pile::kByPasses)
        accumulate(growth_, found->second->bytes_per_step);
    }
  }

  std::vector<Holding> those(const auto& is_wanted) const {
    std::vector<Holding> chosen;
    std::ranges::copy_if(holdings_, std::back_inserter(chosen), is_wanted);
    return chosen;
  }

  // A program that trains elsewhere is evaluating here, so even one pass is too many.
  bool is_forgotten_forward_pass(const Holding& holding) const {
    return holding.awaits_backward() && holding.in_loop != 0 && view_.traits().has_backward_pass;
  }

  bool would_have_helped(std::uint64_t bytes) const {
    const MemoryShares& shares = result_.shares;
    const std::uint64_t used =
        shares.held() + (refusal_.has_reached_cuda ? shares.other_processes.value_or(0) : 0);
    const std::uint64_t free = refusal_.has_reached_cuda ? shares.free().value_or(0) : 0;
    return bytes > used / 10 && bytes + free >= refusal_.bytes.value_or(0);
  }

  void settle(std::string_view cause, std::string explanation, std::string fix) {
    if (!refusal_.has_reached_cuda) {
      explanation.insert(0, "PyTorch's own limit (set_per_process_memory_fraction) refused it. ");
    }
    result_.cause = cause;
    result_.explanation = std::move(explanation);
    result_.fix = std::move(fix);
  }
  std::string fix(Remedy remedy) const { return fix_for(remedy, view_.traits()); }

  void blame_leak(const std::vector<Holding>& kept) {
    const std::uint64_t bytes = bytes_in(kept);
    const LeakAdvice advice = advise_on_leak(view_, kept, replaced_ > bytes / 2);
    const Holding largest = std::ranges::max(kept, {}, &Holding::bytes);
    std::string pace;
    if (largest.passes > 1) pace = concat(", from ", largest.passes, " passes through a loop");
    if (growth_ > 0) pace = concat(", ", format_bytes(growth_), " more with each step");
    if (advice.is_of_activations) {
      return settle(
          kKeptActivations,
          concat(format_bytes(bytes),
                 " are activations that autograd keeps for a backward pass that never comes", pace,
                 "."),
          advice.fix);
    }
    const std::vector<LineShare> lines = lines_holding(view_.call_sites(), kept);
    const std::string origin = lines.empty()
                                   ? ""
                                   : concat(lines[0].bytes() < bytes / 10 * 9 ? ", mostly" : "",
                                            " from ", lines[0].short_name());
    settle(kLeak,
           concat(format_bytes(bytes),
                  result_.closed_pool.empty() ? " piled up" : " were added to the pool", origin,
                  pace, "."),
           advice.fix);
  }

  void blame_fragmentation() {
    const bool has_graphs = !trace_.graph_nodes.empty();
    const bool is_in_one_piece = result_.largest_cached_block >= refusal_.bytes && refusal_.bytes;
    Remedy remedy = is_expandable_ ? Remedy::kFreeBeforeGrowing : Remedy::kExpandSegments;
    if (has_graphs && (is_in_one_piece || is_expandable_)) remedy = Remedy::kShareGraphPools;
    settle(kFragmentation,
           concat(format_bytes(result_.shares.cached), " are cached but unusable: ",
                  remedy == Remedy::kShareGraphPools
                      ? "CUDA graphs keep their pools to themselves."
                      : "they lie between live tensors, so they can neither serve this request nor "
                        "go back to CUDA."),
           fix(remedy));
  }

  void blame_other_process() {
    const MemoryShares& shares = result_.shares;
    const std::string size = format_bytes(shares.other_processes.value_or(0));
    settle("other-process",
           shares.largest_other_process.empty()
               ? concat(size, " are not this program's, so most likely another process holds them.")
               : concat("Other processes hold ", size, ", most of all ",
                        shares.largest_other_process, "."),
           "End that process, or choose another GPU with CUDA_VISIBLE_DEVICES. nvidia-smi lists "
           "who holds what.");
  }

  void blame_size() {
    const MemoryShares& shares = result_.shares;
    if (!refusal_.has_reached_cuda && refusal_.bytes <= shares.free())
      return settle("limit", "The GPU itself had room.",
                    "Raise that fraction, or use a smaller batch.");
    if (refusal_.bytes && shares.capacity && *refusal_.bytes > *shares.capacity) {
      return settle("too-large", "That alone is more than the GPU has.",
                    "Check the shapes in that line: a broadcast may make the result far larger "
                    "than meant. Otherwise work in pieces.");
    }
    if (keys_and_values_ > shares.live / 4) {
      return settle(
          "too-large",
          concat(format_bytes(keys_and_values_),
                 " are buffers that grow with each step, as a model's keys and values do."),
          "Generate fewer sequences at once, or shorter ones.");
    }
    const std::uint64_t activations = bytes_in(those(&Holding::is_for_autograd));
    // Without the launches before it, a leak's passes cannot be told apart.
    const Process* recorder = recorder_of(trace_);
    const bool is_all_seen = result_.closed_pool.empty() && !result_.owners.empty() &&
                             (!trace_.lacks_start() || view_.steps().count() > 0) &&
                             !trace_.is_excerpt &&
                             (recorder == nullptr || recorder->property(property::kWindow).empty());
    if (is_all_seen && activations > shares.live / 3) {
      return settle("too-large",
                    concat("Nothing leaks: ", format_bytes(activations),
                           " are one batch's activations, kept for its backward pass."),
                    fix(Remedy::kShrinkActivations));
    }
    settle(is_all_seen ? "too-large" : "unknown",
           is_all_seen ? "Nothing is seen to leak: the program needs more at once than the GPU has."
                       : "",
           fix(is_all_seen ? Remedy::kNeedLessAtOnce : Remedy::kOutOfMemory));
  }

  const TraceView& view_;
  const Trace& trace_;
  const MemoryBlocks& blocks_;
  const Refusal& refusal_;
  MemoryShortage result_;
  std::vector<Holding> holdings_;
  bool is_expandable_ = false;
  std::uint64_t growth_ = 0;  // a step
  std::uint64_t replaced_ = 0;
  std::uint64_t keys_and_values_ = 0;
};

}  // namespace

MemoryShortage explain_shortage(const TraceView& view, const Refusal& refusal, bool has_steps) {
  return Diagnosis(view, refusal, has_steps).conclude();
}

}  // namespace warptrace
