#include "export/plain_cell.h"

#include <functional>
#include <numeric>
#include <type_traits>

#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

PlainCell to_plain(const Cell& cell, std::string& made) {
  if (!has_plain_value(cell)) return {};
  return std::visit(
      [&made]<class Value>(const Value& value) -> PlainCell {
        if constexpr (std::is_same_v<Value, std::string_view>) {
          const bool is_ascii =
              (std::reduce(value.begin(), value.end(), '\0', std::bit_or<char>()) & 0x80) == 0;
          return is_ascii ? value : std::string_view(made = valid_utf8(value));
        } else if constexpr (std::is_same_v<Value, Extent>) {
          return std::string_view(made = concat(value[0], ",", value[1], ",", value[2]));
        } else if constexpr (std::is_integral_v<Value>) {
          return static_cast<std::int64_t>(value);
        } else {
          return value;
        }
      },
      cell);
}

}  // namespace warptrace
