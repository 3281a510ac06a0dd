#include "analysis/memory/growth.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>

#include "base/merge_sort.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxCheckpoints = 65;
constexpr std::size_t kMinRises = 3;

// Evenly spread steps, at which the live bytes are compared. Each is looked at twice, at its start
// and in its middle, and the lesser counts: the rest only happens to be live just then.
struct Checkpoints {
  explicit Checkpoints(const Steps& loop) {
    const std::size_t count = std::min(loop.count(), kMaxCheckpoints);
    for (std::size_t index = 0; index < count; ++index) {
      const Interval step =
          loop.issued(steps.emplace_back(index * (loop.count() - 1) / (count - 1)));
      looks.insert(looks.end(), {step.start, step.start + duration(step) / 2});
    }
  }

  Time time_of(std::size_t checkpoint) const { return looks[2 * checkpoint]; }
  std::uint8_t first_look_from(Time time) const {
    return static_cast<std::uint8_t>(std::ranges::lower_bound(looks, time) - looks.begin());
  }

  std::vector<std::size_t> steps;
  std::vector<Time> looks;
};

struct BlockSpan {
  std::uint64_t bytes;
  std::uint8_t first;  // of the looks at which it was live
  std::uint8_t end;
};

// What is held at each checkpoint. As real numbers, since a file's values may overflow any integer.
std::vector<double> series_of(const std::vector<BlockSpan>& spans, const Checkpoints& checkpoints,
                              bool counts_blocks = false) {
  std::vector<double> at_looks(checkpoints.looks.size() + 1);
  for (const BlockSpan& span : spans) {
    const double amount = counts_blocks ? 1 : static_cast<double>(span.bytes);
    at_looks[span.first] += amount;
    at_looks[span.end] -= amount;
  }
  std::partial_sum(at_looks.begin(), at_looks.end(), at_looks.begin());
  std::vector<double> series;
  for (std::size_t look = 0; look < checkpoints.looks.size(); look += 2)
    series.push_back(std::min(at_looks[look], at_looks[look + 1]));
  return series;
}

// The checkpoint from which the values rise for good, if they do: again and again, without giving
// much back, and neither stopping nor slowing towards the end, as a cache that fills would.
std::optional<std::size_t> start_of_rise(const std::vector<double>& values) {
  std::vector<std::size_t> rises;
  double highest = values[0];
  double deepest_fall = 0;
  for (std::size_t at = 1; at < values.size(); ++at) {
    if (values[at] > highest) rises.push_back(at);
    highest = std::max(highest, values[at]);
    deepest_fall = std::max(deepest_fall, highest - values[at]);
  }
  if (rises.size() < kMinRises) return std::nullopt;
  const std::size_t first = rises.front() - 1;
  const std::size_t last = values.size() - 1;
  std::size_t longest_pause = 0;
  for (std::size_t at = 1; at < rises.size(); ++at)
    longest_pause = std::max(longest_pause, rises[at] - rises[at - 1]);
  const double gain = values[last] - values[first];
  const double late_gain = values[last] - values[(first + last) / 2];
  if (deepest_fall > gain / 4 || last - rises.back() > longest_pause || late_gain < gain / 4)
    return std::nullopt;
  return first;
}

// Keys and values are made anew for each token, in all layers and with one size.
void mark_keys_and_values(std::vector<Grower>& growers) {
  std::map<std::pair<Index, Index>, std::vector<Grower*>> replacing;  // by process and device
  for (Grower& grower : growers) {
    if (grower.way == Grower::Way::kReplacesABlock)
      replacing[{grower.process, grower.device}].push_back(&grower);
  }
  const auto rate = [](const Grower* grower) { return grower->bytes_per_step / grower->blocks; };
  for (auto& [place, own] : replacing) {
    std::ranges::sort(own, {}, rate);
    for (std::size_t at = 0; at < own.size(); ++at) {
      const bool has_twin = at > 0 && rate(own[at]) - rate(own[at - 1]) <= rate(own[at]) / 4;
      if (has_twin || own[at]->blocks > 1) own[at]->way = Grower::Way::kKeysAndValues;
      if (has_twin) own[at - 1]->way = Grower::Way::kKeysAndValues;
    }
  }
}

// Data that only moves from one line's tensors to another's makes the total grow by nothing.
bool shows_in(const std::vector<double>& total, std::size_t first, double gain) {
  const auto from = total.begin() + static_cast<std::ptrdiff_t>(first);
  const auto middle = from + (total.end() - from) / 2;
  return *std::max_element(middle, total.end()) - *std::min_element(from, middle) >= gain / 4;
}

// In a single pass through a deep model, the layers can pass for steps.
void judge_piles(std::vector<Grower>& growers, const Trace& trace, const MemoryBlocks& blocks,
                 const CallSites& sites, Time time, bool are_steps_marked) {
  std::vector<MemoryBlock> held;
  blocks.for_each([&](const MemoryBlock& block) {
    if (block.start <= time && block.end > time) held.push_back(block);
  });
  sort_nearly_sorted(held, &MemoryBlock::start);
  std::map<std::tuple<Index, MemorySource, StackId>, std::uint64_t> freed;
  for (const MemoryBlock& block : held) {
    const Index process = trace.process_of(block);
    if (block.end < blocks.exit_of(process))
      accumulate(freed[{process, block.source, block.stack}], block.bytes);
  }
  std::map<std::tuple<Index, MemorySource, StackId>, Holding> judged;
  for (const Holding& holding : judge_holdings(trace, sites, held))
    judged[{holding.process, holding.source, holding.stack}] = holding;
  for (Grower& grower : growers) {
    const Holding& holding = judged[{grower.process, grower.source, grower.stack}];
    const bool is_sure =
        grower.stack == 0 || are_steps_marked || grower.way != Grower::Way::kKeepsBlocks;
    grower.pile = is_sure ? Holding::Pile::kByPasses : holding.pile;
    grower.is_freed_later =
        freed[{grower.process, grower.source, grower.stack}] > holding.bytes / 2;
    grower.passes = holding.passes;
    grower.in_loop = holding.in_loop;
    grower.is_for_autograd = holding.is_for_autograd;
    grower.has_backward_pass = holding.has_backward_pass;
  }
  std::erase_if(growers,
                [](const Grower& grower) { return grower.pile == Holding::Pile::kNoPile; });
}

}  // namespace

MemoryGrowth::MemoryGrowth(const Trace& trace, const MemoryBlocks& blocks, const CallSites& sites,
                           const Steps& steps)
    : is_measured(steps.count() > kMinRises) {
  if (!is_measured) return;
  const Checkpoints checkpoints(steps);
  std::map<std::tuple<Index, Index, MemorySource, StackId>, std::vector<BlockSpan>> by_stack;
  std::map<std::pair<Index, Index>, std::vector<BlockSpan>> by_gpu;
  blocks.for_each([&](const MemoryBlock& block) {
    const BlockSpan span{block.bytes, checkpoints.first_look_from(block.start),
                         checkpoints.first_look_from(block.end)};
    if (block.source == MemorySource::kSegment || span.first >= span.end) return;
    const Index process = trace.process_of(block);
    const bool is_closed = blocks.are_a_closed_pool() && blocks.is_live(block);
    by_stack[{process, trace.device_of(block), block.source, is_closed ? 0 : block.stack}]
        .push_back(span);
    by_gpu[{process, trace.device_of(block)}].push_back(span);
  });
  std::map<std::pair<Index, Index>, std::vector<double>> totals;
  for (const auto& [key, spans] : by_gpu) totals[key] = series_of(spans, checkpoints);

  for (const auto& [key, spans] : by_stack) {
    if (spans.size() < kMinRises) continue;
    Grower grower;
    std::tie(grower.process, grower.device, grower.source, grower.stack) = key;
    const std::vector<double> bytes = series_of(spans, checkpoints);
    const std::optional<std::size_t> first = start_of_rise(bytes);
    if (!first) continue;
    const double gain = std::min(bytes.back() - bytes[*first], 0x1p62);
    if (!shows_in(totals[{grower.process, grower.device}], *first, gain)) continue;
    const std::vector<double> counts = series_of(spans, checkpoints, true);
    grower.bytes = static_cast<std::uint64_t>(gain);
    grower.bytes_per_step = grower.bytes / (checkpoints.steps.back() - checkpoints.steps[*first]);
    grower.blocks = static_cast<std::uint64_t>(std::max(counts.back(), 1.0));
    grower.time = {checkpoints.time_of(*first), checkpoints.time_of(bytes.size() - 1)};
    if (!start_of_rise(counts)) grower.way = Grower::Way::kReplacesABlock;
    growers.push_back(grower);
  }
  if (growers.empty()) return;
  mark_keys_and_values(growers);
  judge_piles(growers, trace, blocks, sites, growers[0].time.end, steps.found_by() == "profiler");
}

}  // namespace warptrace
