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

// The starts of evenly spread steps, at which the live bytes are compared.
struct Checkpoints {
  explicit Checkpoints(const Steps& loop) {
    const std::size_t count = std::min(loop.count(), kMaxCheckpoints);
    for (std::size_t index = 0; index < count; ++index) {
      steps.push_back(index * (loop.count() - 1) / (count - 1));
      const Interval step = loop.issued(steps.back());
      times.push_back(step.start);
      step_lengths.push_back(std::min(
          duration(step), duration(loop.issued(std::max<std::size_t>(steps.back(), 1) - 1))));
    }
  }

  std::size_t first_from(Time time) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
  }

  std::vector<std::size_t> steps;
  std::vector<Time> times;
  std::vector<Time> step_lengths;  // the shorter of the two beside each
};

// What a stack holds at each checkpoint. A file's values may overflow any integer.
struct Series {
  std::vector<double> bytes;
  std::vector<double> blocks;
};

struct BlockSpan {
  std::uint64_t bytes;
  std::uint8_t first;  // of the checkpoints at which it was live
  std::uint8_t end;
};

Series series_of(const std::vector<BlockSpan>& spans, std::size_t checkpoints) {
  Series series{std::vector<double>(checkpoints + 1), std::vector<double>(checkpoints + 1)};
  for (const BlockSpan& span : spans) {
    series.bytes[span.first] += static_cast<double>(span.bytes);
    series.bytes[span.end] -= static_cast<double>(span.bytes);
    ++series.blocks[span.first];
    --series.blocks[span.end];
  }
  for (std::vector<double>* values : {&series.bytes, &series.blocks}) {
    values->pop_back();
    std::partial_sum(values->begin(), values->end(), values->begin());
  }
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

// Data that moves from one line's tensors to another's makes only one of them grow.
void drop_what_is_made_up_for(std::vector<Grower>& growers,
                              const std::map<std::pair<Index, Index>, Series>& totals,
                              const Checkpoints& checkpoints) {
  std::erase_if(growers, [&](const Grower& grower) {
    const std::vector<double>& total = totals.at({grower.process, grower.device}).bytes;
    const auto from =
        total.begin() + static_cast<std::ptrdiff_t>(checkpoints.first_from(grower.time.start));
    const auto middle = from + (total.end() - from) / 2;
    return *std::max_element(middle, total.end()) - *std::min_element(from, middle) <
           static_cast<double>(grower.bytes) / 4;
  });
}

// In a single pass through a deep model, the layers can pass for steps.
void judge_piles(std::vector<Grower>& growers, const Trace& trace, const MemoryBlocks& blocks,
                 const CallSites& sites, Time time, bool are_steps_marked) {
  std::vector<MemoryBlock> held;
  blocks.for_each([&](const MemoryBlock& block) {
    if (block.start <= time && block.end > time) held.push_back(block);
  });
  sort_nearly_sorted(held, &MemoryBlock::start);
  std::map<std::tuple<Index, MemorySource, StackId>, Holding> judged;
  for (const Holding& holding : judge_holdings(trace, sites, held))
    judged[{holding.process, holding.source, holding.stack}] = holding;
  for (Grower& grower : growers) {
    const Holding& holding = judged[{grower.process, grower.source, grower.stack}];
    const bool is_sure =
        grower.stack == 0 || are_steps_marked || grower.way != Grower::Way::kKeepsBlocks;
    grower.pile = is_sure ? Holding::Pile::kByPasses : holding.pile;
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
  const std::size_t count = checkpoints.times.size();
  std::map<std::tuple<Index, Index, MemorySource, StackId>, std::vector<BlockSpan>> by_stack;
  std::map<std::pair<Index, Index>, std::vector<BlockSpan>> by_gpu;
  blocks.for_each([&](const MemoryBlock& block) {
    if (block.source == MemorySource::kSegment) return;
    const BlockSpan span{block.bytes,
                         static_cast<std::uint8_t>(checkpoints.first_from(block.start)),
                         static_cast<std::uint8_t>(checkpoints.first_from(block.end))};
    // What lives for less than half a step only happens to lie across a checkpoint.
    if (span.first == span.end || duration(block) < checkpoints.step_lengths[span.first] / 2)
      return;
    const Index process = trace.process_of(block);
    const bool is_closed = blocks.are_a_closed_pool() && blocks.is_live(block);
    by_stack[{process, trace.device_of(block), block.source, is_closed ? 0 : block.stack}]
        .push_back(span);
    by_gpu[{process, trace.device_of(block)}].push_back(span);
  });

  for (const auto& [key, spans] : by_stack) {
    if (spans.size() < kMinRises) continue;
    const Series series = series_of(spans, count);
    const std::optional<std::size_t> first = start_of_rise(series.bytes);
    if (!first) continue;
    Grower& grower = growers.emplace_back();
    std::tie(grower.process, grower.device, grower.source, grower.stack) = key;
    grower.bytes =
        static_cast<std::uint64_t>(std::min(series.bytes.back() - series.bytes[*first], 0x1p62));
    grower.bytes_per_step = grower.bytes / (checkpoints.steps.back() - checkpoints.steps[*first]);
    grower.blocks = static_cast<std::uint64_t>(series.blocks.back());
    grower.time = {checkpoints.times[*first], checkpoints.times.back()};
    if (!start_of_rise(series.blocks)) grower.way = Grower::Way::kReplacesABlock;
  }
  if (growers.empty()) return;
  std::map<std::pair<Index, Index>, Series> totals;
  for (const auto& [key, spans] : by_gpu) totals[key] = series_of(spans, count);
  drop_what_is_made_up_for(growers, totals, checkpoints);
  mark_keys_and_values(growers);
  judge_piles(growers, trace, blocks, sites, checkpoints.times.back(),
              steps.found_by() == "profiler");
}

}  // namespace warptrace
