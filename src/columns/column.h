// One description of a table's columns, from which CSV, SQLite, Arrow, JSON, the terminal and the
// page all write it.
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
  // These follow from what its getter returns.
  ColumnType type = ColumnType::kText;
  bool makes_text = false;  // anew for each row, where others point to the trace's own

  bool is_on(Screens screen) const {
    return !heading.empty() && (screens == Screens::kBoth || screens == screen);
  }
};

using TakeRow = std::function<void(std::span<const Cell>)>;

// Some rows, for those who take a table by columns. Different columns may be got at the same time.
struct RowBlock {
  static constexpr std::size_t kFullSize = std::size_t{1} << 15;  // of all but the last

  std::size_t size = 0;
  // Fills `cells` from row `first` on. Text lasts as long as the block, or if the column makes it,
  // is kept in `made`, which is as long as `cells`.
  std::function<void(std::size_t column, std::size_t first, std::span<Cell> cells,
                     std::string* made)>
      get;
};

using TakeBlock = std::function<void(const RowBlock&)>;

// It refers to its rows, which must outlive it.
struct DataTable {
  std::string_view name;
  std::vector<Column> columns;
  std::function<void(const TakeRow&)> for_each_row;
  std::function<void(const TakeBlock&)> for_each_block;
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
  // It calls its argument with each row.
  using ForEachRow = std::function<void(const std::function<void(const Row&)>&)>;

  // `get` is a member or a function of the row. It gives a number, an Extent or text, or an
  // optional one of these.
  template <class Get>
  Columns& add(Column column, Get get) {
    using Result = std::invoke_result_t<const Get&, const Row&>;
    column.type = type_of(std::type_identity<std::remove_cvref_t<Result>>());
    column.makes_text = std::is_same_v<Result, std::string>;
    columns_.push_back(column);
    getters_.emplace_back(
        [get = std::move(get)](std::span<const Row> rows, Cell* cells, std::string* made) {
          for (const Row& row : rows) {
            if constexpr (std::is_same_v<Result, std::string>) {
              *cells++ = to_cell(*made++ = std::invoke(get, row));
            } else {
              *cells++ = to_cell(std::invoke(get, row));
            }
          }
        });
    return *this;
  }

  template <class Get>
  Columns& add(const char* key, Get get) {
    return add(Column{.key = key}, std::move(get));
  }

  DataTable table(std::string_view name, const ForEachRow& for_each, std::size_t size_hint) const {
    const auto getters = std::make_shared<const std::vector<Getter>>(getters_);
    return {name, columns_,
            [getters, for_each](const TakeRow& take) { by_rows(*getters, for_each, take); },
            [getters, for_each](const TakeBlock& take) { by_blocks(*getters, for_each, take); },
            size_hint};
  }

  DataTable table(std::string_view name, std::span<const Row> rows) const {
    const auto for_each = [rows](const auto& take) {
      for (const Row& row : rows) take(row);
    };
    return table(name, for_each, rows.size());
  }

 private:
  using Getter = std::function<void(std::span<const Row> rows, Cell* cells, std::string* made)>;

  static void by_rows(const std::vector<Getter>& getters, const ForEachRow& for_each,
                      const TakeRow& take) {
    std::vector<Cell> cells(getters.size());
    std::vector<std::string> made(getters.size());
    for_each([&](const Row& row) {
      for (std::size_t at = 0; at < cells.size(); ++at)
        getters[at]({&row, 1}, &cells[at], &made[at]);
      take(cells);
    });
  }

  static void by_blocks(const std::vector<Getter>& getters, const ForEachRow& for_each,
                        const TakeBlock& take) {
    std::vector<Row> rows;
    const auto send = [&] {
      take({rows.size(),
            [&](std::size_t column, std::size_t first, std::span<Cell> cells, std::string* made) {
              getters[column]({&rows[first], cells.size()}, cells.data(), made);
            }});
      rows.clear();
    };
    for_each([&](const Row& row) {
      rows.push_back(row);
      if (rows.size() == RowBlock::kFullSize) send();
    });
    if (!rows.empty()) send();
  }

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
  std::vector<Getter> getters_;
};

}  // namespace warptrace
