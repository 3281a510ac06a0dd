#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "analysis/totals.h"

namespace warptrace {

// Adds up the tables of several reports.
class TotalSums {
 public:
  void add(const TotalTables<Vector>& more) {
    for_each_total(
        [](const auto& rows, auto& sums) {
          for (const auto& row : rows) {
            const auto [sum, is_new] = sums.try_emplace(row.key(), row);
            if (!is_new) sum->second.add(row);
          }
        },
        more, sums_);
  }

  void move_to(TotalTables<Vector>& tables) {
    for_each_total(
        []<class Row>(ByKey<Row>& sums, std::vector<Row>& rows) {
          rows.clear();
          for (auto& [key, row] : std::exchange(sums, {})) rows.push_back(std::move(row));
          std::ranges::stable_sort(rows, std::greater{}, &Row::weight);
        },
        sums_, tables);
  }

  std::size_t row_count() const {
    std::size_t count = 0;
    for_each_total([&count](const auto& sums) { count += sums.size(); }, sums_);
    return count;
  }

 private:
  template <class Row>
  using ByKey = std::map<std::string, Row>;

  TotalTables<ByKey> sums_;
};

}  // namespace warptrace
