#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "columns/column.h"

namespace warptrace {

// What CSV and SQLite can hold: no value, a signed number, or valid UTF-8 that is not empty.
using PlainCell = std::variant<std::monostate, std::int64_t, double, std::string_view>;

// Text that has to be changed is kept in `made`.
PlainCell to_plain(const Cell& cell, std::string& made);

}  // namespace warptrace
