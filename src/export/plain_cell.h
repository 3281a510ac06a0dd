#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "columns/column.h"

namespace warptrace {

// What CSV, SQLite and Arrow get: no value, a signed number, or valid UTF-8 that is not empty.
using PlainCell = std::variant<std::monostate, std::int64_t, double, std::string_view>;

inline bool has_plain_value(const Cell& cell) {
  const auto* text = std::get_if<std::string_view>(&cell);
  return text != nullptr ? !text->empty() : !std::holds_alternative<std::monostate>(cell);
}

// Text that has to be changed is kept in `made`.
PlainCell to_plain(const Cell& cell, std::string& made);

}  // namespace warptrace
