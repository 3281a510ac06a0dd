#include "analysis/memory/holdings.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "base/text.h"
#include "trace/call_kind.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kMinPasses = 3;
constexpr std::size_t kMinPile = 8;

// Loops beneath these frames go over layers or parameters, and not over batches.
bool enters_model(const Trace& trace, const CallFrame& frame) {
  constexpr std::string_view kFiles[] = {"*torch/nn/*", "*torch/optim/*", "*torch/autograd/*",
                                         "*torch/_*", "*torch/serialization.py"};
  const std::string_view function = trace.text(frame.function);
  return function == "forward" || function == "__init__" || function == "from_pretrained" ||
         std::ranges::any_of(kFiles, [&](std::string_view pattern) {
           return matches_wildcard(trace.text(frame.file), pattern);
         });
}

bool builds_model(const Trace& trace, const CallFrame& frame) {
  const std::string_view function = trace.text(frame.function);
  const std::string_view file = trace.text(frame.file);
  return function == "from_pretrained" || file.ends_with("torch/serialization.py") ||
         (contains(file, "torch/nn/modules/") && (function == "__init__" || function == "_apply"));
}

// Tells the passes through a program's own loops apart, with or without steps: one ends where the
// program moves on to another of its lines outside the model.
class LoopPasses {
 public:
  LoopPasses(const Trace& trace, const CallSites& sites, Time until)
      : places_(trace.frames.size()), borders_(trace.processes.size()) {
    for (StackId stack = 1; stack < places_.size(); ++stack) add_frame(trace, sites, stack);
    const std::vector<CallKind> kinds = classify_calls(trace.strings);
    const TensorAllocation* tensor = trace.tensor_allocations.begin();
    const auto add_tensors_until = [&](Time time) {
      for (; tensor != trace.tensor_allocations.end() && tensor->time <= time; ++tensor)
        add_event(trace.process_of(*tensor), tensor->time, tensor->stack, false);
    };
    for (const Call& call : trace.calls) {
      if (call.start > until) break;
      add_tensors_until(call.start);
      const CallKind kind = kinds[call.name];
      if (issues_work(kind) || kind == CallKind::kWait || kind == CallKind::kAllocate)
        add_event(trace.process_of(call), call.start, call.stack, launches_kernels(kind));
    }
    add_tensors_until(until);
  }

  StackId in_loop(StackId stack) const { return places_[stack].in_loop; }
  bool has_backward_pass(StackId stack) const { return with_backward_.contains(in_loop(stack)); }
  // As opposed to building or loading a model.
  bool may_be_repeated(StackId stack) const {
    return places_[stack].runs_model || places_[stack].is_users_own;
  }

  // A model is built in a loop too, so for that it takes a run of a model to end a pass.
  std::size_t pass_at(Index process, StackId stack, Time time) const {
    const Borders& own = borders_[process];
    const std::vector<Time>& times = places_[stack].builds_model ? own.after_model_runs : own.times;
    return static_cast<std::size_t>(std::ranges::upper_bound(times, time) - times.begin());
  }

 private:
  struct Place {
    StackId in_loop = 0;
    bool is_python = false;
    bool is_in_model = false;
    bool builds_model = false;
    bool runs_model = false;
    bool is_users_own = false;  // no package's frame lies on top
  };
  struct Borders {
    std::vector<Time> times;
    std::vector<Time> after_model_runs;
    bool is_in_model_run = false;
    StackId last = 0;
    bool has_computed = false;  // since the last border
  };

  void add_frame(const Trace& trace, const CallSites& sites, StackId stack) {
    const CallFrame& frame = trace.frames[stack];
    Place& place = places_[stack] = places_[frame.caller];
    if (frame.kind == CallFrameKind::kBackward) with_backward_.insert(place.in_loop);
    const bool is_python = frame.kind == CallFrameKind::kPython;
    if (is_operator(frame) || (place.is_python && !is_python)) {
      place.is_in_model = true;
      return;
    }
    place.is_python = is_python;
    if (!place.is_in_model) {
      place.is_in_model = is_python && enters_model(trace, frame);
      if (!place.is_in_model) place.in_loop = stack;
      place.is_users_own = !place.is_in_model && (!is_python || sites.is_users(stack));
    }
    place.runs_model |= trace.text(frame.function) == "forward";
    place.builds_model |= builds_model(trace, frame);
  }

  void add_event(Index process, Time time, StackId stack, bool computes) {
    Borders& own = borders_[process];
    const StackId place = in_loop(stack);
    if (place != 0 && std::exchange(own.last, place) != place &&
        std::exchange(own.has_computed, false))
      own.times.push_back(time);
    own.has_computed |= computes;
    if (place != 0 && std::exchange(own.is_in_model_run, places_[stack].runs_model) &&
        !own.is_in_model_run)
      own.after_model_runs.push_back(time);
  }

  std::vector<Place> places_;  // by stack
  std::unordered_set<StackId> with_backward_;
  std::vector<Borders> borders_;  // by process
};

// Calls visit(holding, its blocks).
void for_each_holding(const Trace& trace, const std::vector<MemoryBlock>& blocks,
                      const auto& visit) {
  std::map<std::tuple<Index, MemorySource, StackId>, std::vector<const MemoryBlock*>> groups;
  for (const MemoryBlock& block : blocks) {
    if (block.source != MemorySource::kSegment)
      groups[{trace.process_of(block), block.source, block.stack}].push_back(&block);
  }
  for (const auto& [key, own] : groups) {
    Holding holding{std::get<0>(key), std::get<1>(key), std::get<2>(key), 0, own.size()};
    for (const MemoryBlock* block : own) accumulate(holding.bytes, block->bytes);
    visit(holding, own);
  }
}

// A block may be up to a mebibyte larger than what was asked for.
bool are_mostly_of_one_size(const std::vector<const MemoryBlock*>& blocks) {
  const std::uint64_t size = blocks[blocks.size() / 2]->bytes;
  const auto alike = std::ranges::count_if(blocks, [size](const MemoryBlock* block) {
    return std::max(size, block->bytes) - std::min(size, block->bytes) <= 1 << 20;
  });
  return 4 * static_cast<std::size_t>(alike) >= 3 * blocks.size();
}

}  // namespace

std::vector<Holding> holdings_of(const Trace& trace, const std::vector<MemoryBlock>& blocks) {
  std::vector<Holding> holdings;
  for_each_holding(trace, blocks, [&](const Holding& holding, const auto& /*its_blocks*/) {
    holdings.push_back(holding);
  });
  return holdings;
}

std::vector<Holding> judge_holdings(const Trace& trace, const CallSites& sites,
                                    const std::vector<MemoryBlock>& blocks) {
  if (blocks.empty()) return {};
  const LoopPasses loop(trace, sites, blocks.back().start);
  std::vector<std::size_t> tensors_before = {0};  // each block
  for (const MemoryBlock& block : blocks)
    tensors_before.push_back(tensors_before.back() +
                             (block.source == MemorySource::kTensors ? 1 : 0));

  std::vector<Holding> holdings;
  for_each_holding(trace, blocks, [&](Holding holding, const std::vector<const MemoryBlock*>& own) {
    std::size_t last_pass = SIZE_MAX;
    std::uint64_t for_autograd = 0;
    for (const MemoryBlock* block : own) {
      const std::size_t pass = loop.pass_at(holding.process, holding.stack, block->start);
      holding.passes += std::exchange(last_pass, pass) != pass ? 1U : 0U;
      accumulate(for_autograd, block->is_for_autograd ? block->bytes : 0);
    }
    // Each layer has parameters, and those were there before its results.
    const std::size_t most_layers =
        tensors_before[static_cast<std::size_t>(own[0] - blocks.data())];
    if (holding.passes >= kMinPasses) {
      holding.pile = Holding::Pile::kByPasses;
    } else if (own.size() >= std::max(kMinPile, most_layers) &&
               loop.may_be_repeated(holding.stack) && are_mostly_of_one_size(own)) {
      holding.pile = Holding::Pile::kMany;
    }
    holding.in_loop = loop.in_loop(holding.stack);
    holding.is_for_autograd = for_autograd > holding.bytes / 2;
    holding.has_backward_pass = loop.has_backward_pass(holding.stack);
    holdings.push_back(holding);
  });
  return holdings;
}

std::uint64_t bytes_in(const std::vector<Holding>& holdings) {
  std::uint64_t bytes = 0;
  for (const Holding& holding : holdings) accumulate(bytes, holding.bytes);
  return bytes;
}

std::vector<LineShare> lines_holding(const CallSites& sites, const std::vector<Holding>& holdings) {
  TimeByStack sizes;
  for (const Holding& holding : holdings)
    accumulate(sizes[holding.stack],
               static_cast<Time>(std::min<std::uint64_t>(holding.bytes, kForever)));
  std::vector<LineShare> lines = sites.places(sizes);
  for (LineShare& line : lines) line.counts_bytes = true;
  return lines;
}

std::vector<OwnersPart> parts_of_largest(const Trace& trace, const CallSites& sites,
                                         const std::vector<Holding>& holdings) {
  constexpr std::size_t kMaxParts = 3;
  std::map<Index, std::uint64_t> by_line;
  for (const Holding& holding : holdings)
    accumulate(by_line[sites.line_of(holding.stack)], holding.bytes);
  const auto largest = std::ranges::find_if(by_line, [all = bytes_in(holdings)](const auto& line) {
    return line.first != kNone && line.second > all / 2;
  });
  if (largest == by_line.end()) return {};
  std::map<std::string, std::uint64_t> by_name;
  for (const Holding& holding : holdings) {
    if (sites.line_of(holding.stack) != largest->first) continue;
    std::string name(trace.text(sites.forward_operator_of(holding.stack)));
    if (const Index inside = sites.package_line_in(holding.stack); inside != kNone)
      name = sites.describe(inside).with_function();
    if (sites.is_in_backward_pass(holding.stack)) name = "the backward pass";
    if (!name.empty()) accumulate(by_name[name], holding.bytes);
  }
  std::vector<OwnersPart> parts;
  for (const auto& [name, bytes] : by_name) {
    if (bytes > largest->second / 20) parts.push_back({name, bytes});
  }
  std::ranges::stable_sort(parts, std::greater{}, &OwnersPart::bytes);
  parts.resize(parts.size() > 1 ? std::min(parts.size(), kMaxParts) : 0);
  return parts;
}

}  // namespace warptrace
