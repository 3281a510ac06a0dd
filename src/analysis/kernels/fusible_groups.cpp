#include "analysis/kernels/fusible_groups.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"

namespace warptrace {
namespace {

using Sort = FusibleGroup::Sort;

// Positions are those in the sequence.
class GroupFinder {
 public:
  GroupFinder(const Trace& trace, const KernelClasses& classes, std::span<const Index> sequence,
              std::vector<FusibleGroup>& groups)
      : trace_(trace),
        classes_(classes),
        sequence_(sequence),
        groups_(groups),
        size_(std::ssize(sequence)),
        is_taken_(sequence.size()) {}

  void run() {
    find_attention();
    for_each_run([this](Position at) { return role(at) == KernelRole::kForeach; },
                 [this](Position first, Position end) { find_foreach_update(first, end); });
    const auto is_eager = [this](Position at) {
      return role(at) == KernelRole::kEager || is_link(at);
    };
    for_each_run(is_eager, [this](Position first, Position end) { find_updates(first, end); });
    for_each_run(is_eager, [this](Position first, Position end) { find_chains(first, end); });
  }

 private:
  using Position = std::ptrdiff_t;

  const Operation& operation(Position at) const {
    return trace_.operations[sequence_[static_cast<std::size_t>(at)]];
  }
  KernelRole role(Position at) const { return classes_.kind_of(operation(at)).role; }
  KernelClass class_at(Position at) const { return classes_.class_of(operation(at)); }
  bool is_free(Position at) const {
    return at >= 0 && at < size_ && !is_taken_[static_cast<std::size_t>(at)];
  }
  bool is_link(Position at) const {
    return role(at) == KernelRole::kLink || role(at) == KernelRole::kStridedCopy ||
           trace_.work_of(operation(at)).direction == CopyDirection::kDeviceToDevice;
  }

  void take(Sort sort, Position first, Position end, std::size_t passes = 0) {
    groups_.push_back({sort, {sequence_.begin() + first, sequence_.begin() + end}, passes});
    std::fill(is_taken_.begin() + first, is_taken_.begin() + end, true);
  }

  void for_each_run(const auto& belongs, const auto& visit) const {
    for (Position first = 0, end = 0; first < size_; first = end + 1) {
      for (end = first; is_free(end) && belongs(end);) ++end;
      if (end > first) visit(first, end);
    }
  }

  // The next batched product in that direction, if only scaling, masking, dropout and copies lie
  // before it. A linear layer is not batched, which tells a classifier or a gate from attention.
  std::optional<Position> product_beyond(Position from, Position direction, Position reach) const {
    for (Position at = from + direction; is_free(at) && reach-- >= 0; at += direction) {
      const std::string_view name = classes_.operator_of(operation(at));
      if (class_at(at) == KernelClass::kMatrixProduct)
        return name.empty() || contains(name, "bmm") ? std::optional(at) : std::nullopt;
      const bool finds_masked_rows = name == "aten::all";
      if (role(at) != KernelRole::kEager && !is_link(at) && !finds_masked_rows) break;
    }
    return std::nullopt;
  }

  void find_attention() {
    constexpr Position kMostBetween = 10;
    constexpr Position kMostCopies = 2;
    struct Found {
      Sort sort;
      Position first;
      Position last;
    };
    std::vector<Found> found;
    for (Position at = 0; at < size_; ++at) {
      const bool is_backward = role(at) == KernelRole::kSoftmaxBackward;
      if (!is_backward && role(at) != KernelRole::kSoftmax) continue;
      const std::optional<Position> before = product_beyond(at, -1, kMostBetween);
      const std::optional<Position> after = product_beyond(at, 1, kMostBetween);
      if (!before || !after) continue;
      // Each product has a gradient for both of its factors.
      found.push_back(is_backward
                          ? Found{Sort::kAttentionBackward,
                                  product_beyond(*before, -1, kMostCopies).value_or(*before),
                                  product_beyond(*after, 1, kMostCopies).value_or(*after)}
                          : Found{Sort::kAttention, *before, *after});
    }
    // Without operators, a single one may be a classifier, followed by its next batch.
    if (found.size() == 1 && classes_.operator_of(operation(found[0].first)).empty()) return;
    for (const auto& [sort, first, last] : found) {
      if (is_free(first)) take(sort, first, last + 1);
    }
  }

  StringId name(Position at) const { return trace_.work_of(operation(at)).name; }

  // Clipping and loss scaling take one or two such operators, and Adam at least seven.
  void find_foreach_update(Position first, Position end) {
    constexpr std::size_t kFewestPasses = 5;
    std::set<StringId> names;
    for (Position at = first; at < end; ++at) names.insert(name(at));
    std::size_t passes = 1;
    for (Position at = first + 1; at < end; ++at) passes += name(at) != name(at - 1) ? 1U : 0U;
    // Several groups of parameters repeat the passes.
    if (names.size() >= kFewestPasses)
      take(Sort::kForeachUpdate, first, end, std::min(passes, names.size() + 1));
  }

  // Parameters differ in size, which tells their updates from a loop over one array.
  bool is_over_parameters(Position first, Position end, Position period) const {
    std::set<double> sizes;
    bool is_in_optimizer = false;
    bool computes = false;
    for (Position at = first; at < end; ++at) {
      if ((at - first) % period == 0) sizes.insert(block_count(trace_.work_of(operation(at))));
      is_in_optimizer |= class_at(at) == KernelClass::kOptimizer;
      computes |= !is_link(at);
    }
    return computes && (is_in_optimizer || (sizes.size() > 1 && trains()));
  }

  bool trains() const {
    return classes_.may_have(
        [](const KernelKind& kind) { return kind.its_class <= KernelClass::kConvolution; });
  }

  void find_updates(Position first, Position end) {
    constexpr Position kLongestUpdate = 24;
    constexpr Position kFewestParameters = 8;
    for (Position start = first; end - start >= 2 * kFewestParameters;) {
      Position best_end = start;
      Position best_period = 0;
      for (Position period = 1; period <= kLongestUpdate && best_period == 0; ++period) {
        Position at = start + period;
        while (at < end && name(at) == name(at - period)) ++at;
        if (at - start < period * kFewestParameters) continue;
        best_end = at - (at - start) % period;
        best_period = period;
      }
      if (best_period > 1 && is_over_parameters(start, best_end, best_period)) {
        take(Sort::kUpdate, start, best_end, static_cast<std::size_t>(best_period));
      } else if (best_period == 1) {
        // One kernel for each of many tensors is no chain either.
        std::fill(is_taken_.begin() + start, is_taken_.begin() + best_end, true);
      }
      start = std::max(best_end, start + 1);
    }
  }

  // Kernels over the same array take about as long. Short ones in between work on scalars, and are
  // bound by their launches.
  void find_chains(Position first, Position end) {
    constexpr Time kShortestPass = 10 * kMicrosecond;
    constexpr Time kWidestSpread = 5;
    constexpr std::size_t kFewestOperators = 3;
    constexpr std::size_t kLongestChain = 24;
    FusibleGroup chain;
    std::size_t operators = 0;
    bool makes_new_arrays = false;  // operators that work in place may each have their own array
    Time usual = 0;
    const auto close = [&] {
      if (operators >= kFewestOperators && makes_new_arrays) groups_.push_back(chain);
      chain.operations.clear();
      operators = 0;
      makes_new_arrays = false;
    };
    for (Position at = first; at < end; ++at) {
      const Time length = duration(operation(at));
      if (length < kShortestPass || class_at(at) == KernelClass::kOptimizer) continue;
      if (length / kWidestSpread > usual || length < usual / kWidestSpread ||
          chain.operations.size() == kLongestChain)
        close();
      if (chain.operations.empty()) usual = length;
      chain.operations.push_back(sequence_[static_cast<std::size_t>(at)]);
      operators += is_link(at) ? 0U : 1U;
      makes_new_arrays |= !classes_.operator_of(operation(at)).ends_with('_');
    }
    close();
  }

  const Trace& trace_;
  const KernelClasses& classes_;
  std::span<const Index> sequence_;
  std::vector<FusibleGroup>& groups_;
  Position size_;
  std::vector<bool> is_taken_;
};

}  // namespace

void find_fusible_groups(const Trace& trace, const KernelClasses& classes,
                         std::span<const Index> sequence, std::vector<FusibleGroup>& groups) {
  GroupFinder(trace, classes, sequence, groups).run();
}

}  // namespace warptrace
