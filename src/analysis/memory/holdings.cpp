#include "analysis/memory/holdings.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/memory/loop_passes.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kMinPasses = 3;
constexpr std::size_t kMinPile = 8;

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
