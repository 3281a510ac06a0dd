#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace warptrace {

// A stable sort for rows that are mostly in order already, as events are. It merges the runs that
// it finds and touches only the parts where two runs overlap: linear time when the disorder is
// local, O(n log n) at worst.
template <class Rows, class Key>
void sort_nearly_sorted(Rows& rows, const Key& key) {
  const auto less = [&key](const auto& a, const auto& b) {
    return std::invoke(key, a) < std::invoke(key, b);
  };
  using Iterator = decltype(rows.begin());
  std::vector<Iterator> starts;  // of the runs not merged yet; the last one ends at `end`
  auto end = rows.begin();

  const auto merge_last_two = [&] {
    const Iterator middle = starts.back();
    starts.pop_back();
    std::inplace_merge(std::upper_bound(starts.back(), middle, *middle, less), middle,
                       std::lower_bound(middle, end, *(middle - 1), less), less);
  };
  while (end != rows.end()) {
    starts.push_back(end);
    end = std::is_sorted_until(end, rows.end(), less);
    // Merging only runs of similar length keeps the worst case logarithmic.
    while (starts.size() > 1 &&
           starts.back() - starts[starts.size() - 2] <= 2 * (end - starts.back())) {
      merge_last_two();
    }
  }
  while (starts.size() > 1) merge_last_two();
}

}  // namespace warptrace
