// One description of a table's columns, from which CSV, SQLite, JSON, the terminal and the page all
// write it.
//
//   Columns<CallTotal>()
//       .add("failed", &CallTotal::failed)                                  // in files only
//       .add({"total_ns", "total", Unit::kNanoseconds}, &CallTotal::total)  // also on screens
//       .table("calls", rows);
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace warptrace {

using Extent = std::array<std::uint32_t, 3>;  // of a grid or a block

// A value, or monostate if it is unknown. Text is as the trace has it, so perhaps no valid UTF-8,
// and lasts only while its row is being taken.
using Cell =
    std::variant<std::monostate, std::int64_t, std::uint64_t, double, std::string_view, Extent>;

enum class ColumnType { kInteger, kReal, kText, kExtent };

// How a screen shows a value.
enum class Unit {
  kText,
  kName,  // what the row is about; the first column
  kNote,  // a remark after the name, such as "3 failed"
  kCount,
  kNanoseconds,
  kBytes,
  kBytesPerSecond,
  kPercent,
};

enum class Screens { kBoth, kTerminal, kPage };

struct Column {
  std::string_view key;      // in files; "" if it is only shown. Scripts depend on it.
  std::string_view heading;  // on screens; "" if it is not shown
  Unit unit = Unit::kText;
  Screens screens = Screens::kBoth;
  ColumnType type = ColumnType::kText;  // follows from what its getter returns

  bool is_on(Screens screen) const {
    return !heading.empty() && (screens == Screens::kBoth || screens == screen);
  }
};

using TakeRow = std::function<void(std::span<const Cell>)>;

// It refers to its rows, which must outlive it.
struct DataTable {
  std::string_view name;
  std::vector<Column> columns;
  std::function<void(const TakeRow&)> for_each_row;
  std::size_t size_hint = 0;  // for a progress bar
};

// The model's "unknown" is mostly 0; a table's is no value.
template <std::integral Number>
std::optional<Number> known(Number number, std::type_identity_t<Number> unknown = 0) {
  return number == unknown ? std::nullopt : std::optional(number);
}

inline std::optional<std::string_view> known(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

template <class Row>
class Columns {
 public:
  // `get` is a member or a function of the row. It gives a number, an Extent or text, or an
  // optional one of these.
  template <class Get>
  Columns& add(Column column, Get get) {
    using Result = std::invoke_result_t<const Get&, const Row&>;
    column.type = type_of(std::type_identity<std::remove_cvref_t<Result>>());
    columns_.push_back(column);
    getters_.emplace_back([get = std::move(get)](const Row& row, std::string& made) {
      if constexpr (std::is_same_v<Result, std::string>) {
        return to_cell(made = std::invoke(get, row));
      } else {
        return to_cell(std::invoke(get, row));
      }
    });
    return *this;
  }

  template <class Get>
  Columns& add(const char* key, Get get) {
    return add(Column{.key = key}, std::move(get));
  }

  // `for_each` calls its argument with each row.
  template <class ForEach>
  DataTable table(std::string_view name, ForEach for_each, std::size_t size_hint) const {
    return {name, columns_,
            [getters = getters_, for_each = std::move(for_each)](const TakeRow& take) {
              std::vector<Cell> cells(getters.size());
              std::vector<std::string> made(getters.size());
              for_each([&](const Row& row) {
                for (std::size_t at = 0; at < cells.size(); ++at)
                  cells[at] = getters[at](row, made[at]);
                take(cells);
              });
            },
            size_hint};
  }

  DataTable table(std::string_view name, std::span<const Row> rows) const {
    const auto for_each = [rows](const auto& take) {
      for (const Row& row : rows) take(row);
    };
    return table(name, for_each, rows.size());
  }

 private:
  template <class Value>
  static constexpr ColumnType type_of(std::type_identity<Value> /*value*/) {
    if constexpr (std::integral<Value>) return ColumnType::kInteger;
    if constexpr (std::floating_point<Value>) return ColumnType::kReal;
    return std::is_same_v<Value, Extent> ? ColumnType::kExtent : ColumnType::kText;
  }

  template <class Value>
  static constexpr ColumnType type_of(std::type_identity<std::optional<Value>> /*value*/) {
    return type_of(std::type_identity<Value>());
  }

  template <class Value>
  static Cell to_cell(const Value& value) {
    if constexpr (std::integral<Value>) {
      return std::conditional_t<std::is_signed_v<Value>, std::int64_t, std::uint64_t>{value};
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
      return std::string_view(value);
    } else {
      return value;
    }
  }

  template <class Value>
  static Cell to_cell(const std::optional<Value>& value) {
    return value ? to_cell(*value) : Cell();
  }

  std::vector<Column> columns_;
  std::vector<std::function<Cell(const Row&, std::string& made)>> getters_;
};

}  // namespace warptrace
