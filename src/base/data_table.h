// The tables of data/, which are built into the program and whose cells hold no commas.
#pragma once

#include <string_view>
#include <vector>

#include "base/text.h"

namespace warptrace {

using DataRow = std::vector<std::string_view>;

// Without the heading. Empty cells are kept.
inline std::vector<DataRow> rows_of(std::string_view csv) {
  std::vector<DataRow> rows;
  for (const std::string_view line : split(csv.substr(csv.find('\n')), '\n')) {
    DataRow& row = rows.emplace_back();
    for (std::size_t at = 0; at <= line.size(); at += row.back().size() + 1)
      row.push_back(line.substr(at, line.find(',', at) - at));
    row.back() = trim(row.back());
  }
  return rows;
}

}  // namespace warptrace
