#include "analysis/steps/repetition.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "analysis/steps/recurrences.h"

namespace warptrace {
namespace {

using Items = std::span<const LaunchSequence::Item>;
using SymbolCounts = std::map<LaunchSequence::Symbol, std::size_t>;

constexpr std::size_t kMaxSamples = 24;
constexpr std::size_t kMaxSampledItems = 200'000;
constexpr std::size_t kMaxLayers = 128;
constexpr std::size_t kMaxLayerLength = 64;

Items items_of(const LaunchSequence& sequence, const Round& round) {
  return sequence.items().subspan(round.first, round.end - round.first);
}

SymbolCounts count_symbols(Items items) {
  SymbolCounts counts;
  for (const LaunchSequence::Item item : items) ++counts[item.symbol];
  return counts;
}

// Whether most of their kernels are the same. A library picks its kernels by the shapes, so fewer
// will do if the others come equally often.
bool are_alike(const SymbolCounts& one, const SymbolCounts& other) {
  std::size_t shared = 0;
  std::size_t all = 0;
  std::array<std::multiset<std::size_t>, 2> own_counts;
  for (const SymbolCounts* counts : {&one, &other}) {
    for (const auto& [symbol, count] : *counts) {
      if (symbol < LaunchSequence::kFirstKernel) continue;
      all += count;
      if (one.contains(symbol) && other.contains(symbol)) {
        shared += std::min(one.at(symbol), other.at(symbol));
      } else {
        own_counts[counts == &one ? 0 : 1].insert(count);
      }
    }
  }
  return 5 * shared >= 3 * all || (5 * shared >= 2 * all && own_counts[0] == own_counts[1]);
}

// Whether a block of different items comes three times in a row, and makes up a good part of all.
bool has_layers(Items items) {
  items = items.first(std::min(items.size(), kMaxLayers * kMaxLayerLength));
  for (std::size_t lag = 2; lag <= std::min(kMaxLayerLength, items.size() / 3); ++lag) {
    std::size_t run = 0;
    bool varies = false;
    for (std::size_t at = lag; at < items.size(); ++at) {
      run = items[at].symbol == items[at - lag].symbol ? run + 1 : 0;
      varies = run > 0 && (varies || items[at].symbol != items[at - 1].symbol);
      if (varies && run >= 2 * lag && run + lag >= items.size() / 4) return true;
    }
  }
  return false;
}

bool uses_several_threads(const LaunchSequence& sequence, Items items) {
  std::set<Index> threads;
  for (const LaunchSequence::Item item : items) {
    if (LaunchSequence::is_kernel(item)) threads.insert(sequence.thread_of(item));
  }
  return threads.size() > 1;
}

// A layer goes from the GPU's memory to the GPU's memory, and has no layers.
bool looks_like_iteration(Items items, const SymbolCounts& counts) {
  const auto waits = counts.find(LaunchSequence::kWait);
  return counts.contains(LaunchSequence::kUpload) || counts.contains(LaunchSequence::kReadBack) ||
         (waits != counts.end() && waits->second == 1) || has_layers(items);
}

// One level of the nested loops, as a sample of its regular rounds shows it.
struct LoopLevel : Recurrence {
  Table<Round> rounds;
  SymbolCounts usual;                        // the symbols that most rounds have equally often
  std::set<LaunchSequence::Symbol> present;  // in most rounds, however often
  double exactness = 0;
  bool repeats = false;
  bool has_backward_pass = false;  // as far as a second thread shows one
  bool is_iteration = false;

  LoopLevel(const LaunchSequence& sequence, const Recurrence& recurrence, Table<Round> its_rounds)
      : Recurrence(recurrence), rounds(std::move(its_rounds)) {
    const std::size_t wanted = std::clamp<std::size_t>(
        kMaxSampledItems / static_cast<std::size_t>(period()), 3, kMaxSamples);
    std::map<std::pair<LaunchSequence::Symbol, std::size_t>, std::size_t> votes;
    SymbolCounts rounds_with;
    std::size_t samples = 0;
    std::size_t same = 0;
    std::size_t alike = 0;
    std::size_t iterations = 0;
    std::size_t threaded = 0;
    for (std::size_t at = 0; at + 1 < rounds.size(); ++at) {
      if (!rounds[at].is_regular || !rounds[at + 1].is_regular) continue;
      const Items items = items_of(sequence, rounds[at]);
      const SymbolCounts counts = count_symbols(items);
      for (const auto& entry : counts) {
        ++votes[entry];
        ++rounds_with[entry.first];
      }
      const Items next = items_of(sequence, rounds[at + 1]);
      const auto symbol_of = &LaunchSequence::Item::symbol;
      same += std::ranges::equal(items, next, {}, symbol_of, symbol_of) ? 1U : 0U;
      alike += are_alike(counts, count_symbols(next)) ? 1U : 0U;
      iterations += looks_like_iteration(items, counts) ? 1U : 0U;
      threaded += uses_several_threads(sequence, items) ? 1U : 0U;
      // The stride varies, so as not to fall into step with an outer loop.
      at += regular_rounds / wanted + (regular_rounds > 4 * wanted ? samples % 3 : 0);
      ++samples;
    }
    for (const auto& [entry, count] : votes) {
      if (2 * count > samples) usual.insert(entry);
    }
    for (const auto& [one, count] : rounds_with) {
      if (2 * count > samples) present.insert(one);
    }
    exactness = static_cast<double>(same) / static_cast<double>(std::max<std::size_t>(samples, 1));
    repeats = 2 * alike > samples;
    has_backward_pass = 2 * threaded > samples;
    is_iteration = has_backward_pass || 2 * iterations > samples;
  }
};

std::size_t count_kernel_names(const SymbolCounts& counts) {
  return static_cast<std::size_t>(
      std::distance(counts.lower_bound(LaunchSequence::kFirstKernel), counts.end()));
}

// Whether `outer` updates a model from the gradients of `batches` rounds of `inner`. Then it adds
// kernels of its own and little else, and either the host does not look at them, as it would for a
// log, or the first batch lacks a kernel: it has no gradient to add to.
bool accumulates(const LoopLevel& inner, const LoopLevel& outer, std::size_t batches,
                 const SymbolCounts& added) {
  if (count_kernel_names(added) < 2 || added.contains(LaunchSequence::kDownload)) return false;
  // Tokens too may use other kernels in turn, as their number is odd or even.
  if (!inner.has_backward_pass && inner.usual.contains(LaunchSequence::kReadBack)) return false;
  double own_kernels = 0;
  for (const auto& [symbol, count] : added)
    own_kernels += symbol >= LaunchSequence::kFirstKernel ? static_cast<double>(count) : 0;
  if (2 * own_kernels < outer.period() - static_cast<double>(batches) * inner.period())
    return false;
  return !added.contains(LaunchSequence::kReadBack) ||
         std::ranges::any_of(inner.usual, [&](const auto& entry) {
           const auto total = outer.usual.find(entry.first);
           return total != outer.usual.end() && total->second == (batches - 1) * entry.second;
         });
}

// Layers or batches in a step, as against steps between two checkpoints, logs or evaluations.
bool is_part_of(const LoopLevel& inner, const LoopLevel& outer) {
  const auto count = outer.usual.find(inner.symbol);
  if (count == outer.usual.end() || count->second > kMaxLayers) return false;
  // FSDP uploads and waits for each layer, but a pass in one direction is no step of a training.
  if (outer.has_backward_pass && !inner.has_backward_pass &&
      !inner.usual.contains(LaunchSequence::kReadBack))
    return true;
  SymbolCounts added = outer.usual;
  std::erase_if(added, [&](const auto& entry) { return inner.usual.contains(entry.first); });
  if (inner.is_iteration && count_kernel_names(inner.usual) >= count_kernel_names(added))
    return accumulates(inner, outer, count->second, added);
  if (inner.kernels < 0.7 * outer.kernels || added.contains(LaunchSequence::kUpload)) return true;
  if (added.contains(LaunchSequence::kDownload)) return false;
  constexpr std::size_t kMaxUnrolled = 8;
  return count_kernel_names(added) > 0 ||
         (count_kernel_names(inner.usual) == 1 && count->second <= kMaxUnrolled);
}

// A symbol that is also used elsewhere has too many rounds, and one that depends on the shapes too
// few. So it goes by a count that several agree on, and then by the fewest irregular rounds.
Recurrence most_dependable(std::span<const Recurrence> of_one_period) {
  const auto rounds = [](const Recurrence& one) { return one.regular_rounds + one.other_rounds; };
  const double heaviest = std::ranges::max(of_one_period, {}, &Recurrence::weight).weight();
  std::map<std::uint64_t, std::size_t> votes;
  std::size_t most_votes = 0;
  for (const Recurrence& one : of_one_period) {
    if (one.weight() >= heaviest / 2) most_votes = std::max(most_votes, ++votes[rounds(one)]);
  }
  return std::ranges::min(of_one_period, {}, [&](const Recurrence& one) {
    const std::size_t own = votes[rounds(one)];
    const bool is_agreed = 3 * own >= most_votes && own >= std::min<std::size_t>(most_votes, 2);
    return std::tuple(one.weight() < heaviest / 2, !is_agreed, one.other_rounds, -one.weight());
  });
}

// For each period, the most dependable symbol among those that hold much of the main loop's work.
std::vector<Recurrence> choose_anchors(std::vector<Recurrence> all) {
  // Filling the weights is a loop too, and so is checking the results.
  constexpr double kManyKernels = 200;
  std::erase_if(all, [](const Recurrence& one) {
    return one.share_of_rest < 0.25 || (one.share_of_all < 0.05 && one.kernels < kManyKernels);
  });
  if (all.empty()) return {};
  const Recurrence heaviest = std::ranges::max(all, {}, &Recurrence::weight);
  std::erase_if(all, [&](const Recurrence& one) {
    return one.kernels < heaviest.kernels / 2 || one.kernel_time < heaviest.kernel_time / 2;
  });
  std::ranges::stable_sort(all, {}, &Recurrence::period);
  std::vector<Recurrence> anchors;
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(
        first, all.end(), [&](const auto& one) { return one.period() > 1.4 * first->period(); });
    anchors.push_back(most_dependable({first, end}));
    first = end;
  }
  return anchors;
}

// In a trace of one or two steps, the layers are the only loops: the same number of rounds
// forwards, and of other kernels backwards.
bool has_twin(const LoopLevel& level, const std::vector<Recurrence>& all) {
  return level.regular_rounds < 2 * kMaxLayers &&
         std::ranges::any_of(
             all,
             [&](const auto& other) {
               return other.symbol >= LaunchSequence::kFirstKernel &&
                      !level.usual.contains(other.symbol) &&
                      other.kernel_time > level.kernel_time / 5 &&
                      other.regular_rounds + 2 >= level.regular_rounds &&
                      other.regular_rounds <= level.regular_rounds + 2;
             });
}

// How many items after those positions are the same, up to `most`.
std::size_t common_prefix(Items items, std::size_t one, std::size_t other, std::size_t most) {
  const auto symbols = [&](std::size_t from) {
    return items.subspan(from, std::min(most, items.size() - from));
  };
  const Items first = symbols(one);
  const auto symbol = &LaunchSequence::Item::symbol;
  return static_cast<std::size_t>(
      std::ranges::mismatch(first, symbols(other), {}, symbol, symbol).in1 - first.begin());
}

Table<Time> boundaries_of(const LaunchSequence& sequence, const Table<Round>& rounds) {
  // Set-up may use the anchor too, but hardly twice at the right distance.
  const auto both_regular = [](const Round& one, const Round& next) {
    return one.is_regular && next.is_regular;
  };
  const Round* first = std::ranges::adjacent_find(rounds, both_regular);
  const Round* last = rounds.end() - 1;
  while (!last->is_regular) --last;

  // The anchor lies anywhere in an iteration. What follows it in the last one shows where that
  // ends.
  const Items items = sequence.items();
  const std::size_t rest =
      common_prefix(items, last->end, last->first, last->end - last->first - 1);
  Table<Time> times;
  const auto add = [&](Index after_anchor) {
    const std::size_t end = after_anchor + common_prefix(items, after_anchor, last->first, rest);
    const Time time = sequence.host_time_of(items[end - 1]).end;
    if (times.empty() || time > times[times.size() - 1]) times.push_back(time);
  };
  add(first->first);
  for (const Round* round = first; round <= last; ++round) {
    // A short round, such as a batch of an evaluation, becomes part of the next step.
    if (round->is_regular || round->end - round->first > last->end - last->first) add(round->end);
  }
  return times;
}

}  // namespace

Repetition find_repetition(const LaunchSequence& sequence) {
  const std::vector<Recurrence> recurrences = find_recurrences(sequence);
  const std::vector<Recurrence> anchors = choose_anchors(recurrences);
  if (anchors.empty()) return {};
  std::vector<Table<Round>> rounds = list_rounds(sequence, anchors);
  std::optional<LoopLevel> chosen;
  for (std::size_t place = 0; place < anchors.size(); ++place) {
    LoopLevel level(sequence, anchors[place], std::move(rounds[place]));
    if (!level.repeats) continue;
    // Two loops side by side, such as training and evaluation.
    const bool is_beside = chosen && !level.present.contains(chosen->symbol);
    if (is_beside && level.kernel_time <= chosen->kernel_time) continue;
    if (chosen && !is_beside && !is_part_of(*chosen, level)) break;
    chosen = std::move(level);
  }
  if (!chosen || (!chosen->is_iteration && has_twin(*chosen, recurrences))) return {};
  return {boundaries_of(sequence, chosen->rounds), chosen->exactness};
}

}  // namespace warptrace
