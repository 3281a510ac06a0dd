#include "export/arrow_batch.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/hash_factor.h"
#include "base/parallel.h"
#include "export/plain_cell.h"

namespace warptrace {
namespace {

static_assert(RowBlock::kFullSize % kRowsInWord == 0);

template <class Held, class Value>
bool read_as(const Cell& cell, Value& out) {
  const auto* held = std::get_if<Held>(&cell);
  if (held != nullptr) out = static_cast<Value>(*held);
  return held != nullptr;
}

// Pages that are left zero take no memory.
template <class Value>
void repeat_first(Table<Value>& values, std::size_t rows) {
  if (values.empty()) return;
  const Value first = values[0];
  values.resize(rows);
  if (first != Value{}) std::ranges::fill(values, first);
}

class alignas(kCacheLine) ColumnBuilder {
 public:
  ColumnBuilder(std::size_t index, ArrowType type) : index_(index) {
    column_.type = type;
    column_.is_constant = type != ArrowType::kLargeText;
    column_.text_offsets.push_back(0);
  }

  void add(const RowBlock& block) {
    recent_.fill({});
    for (std::size_t first = 0; first < block.size; first += kRowsInWord) {
      const std::span cells = std::span(cells_).first(std::min(kRowsInWord, block.size - first));
      block.get(index_, first, cells, made_.data());
      column_.validity.push_back(add_values(cells));
      rows_ += cells.size();
    }
  }

  std::uint64_t bytes() const {
    const std::size_t width = column_.type == ArrowType::kDictionary ? 4 : 8;
    return (column_.is_constant ? std::min(rows_, kRowsInArray) : rows_) * width +
           column_.text.size() + index_of_text_.size() * kBytesPerEntry;
  }

  std::shared_ptr<const ArrowColumn> finish() && {
    write_dictionary();
    if (column_.is_constant) {
      const std::size_t rows = std::min(rows_, kRowsInArray);
      repeat_first(column_.integers, rows);
      repeat_first(column_.reals, rows);
      repeat_first(column_.indices, rows);
    }
    return std::make_shared<const ArrowColumn>(std::move(column_));
  }

 private:
  static constexpr std::size_t kBytesPerEntry = 400;  // with its text, twice
  static constexpr int kRecentBits = 11;

  struct Recent {
    std::string_view text;
    std::int32_t index = 0;
  };

  // These return a bit for each cell that has a value.

  std::uint64_t add_values(std::span<const Cell> cells) {
    switch (column_.type) {
      case ArrowType::kInt64:
        return store(cells, column_.integers, [](const Cell& cell, std::int64_t& out) {
          return read_as<std::int64_t>(cell, out) || read_as<std::uint64_t>(cell, out);
        });
      case ArrowType::kFloat64:
        return store(cells, column_.reals, read_as<double, double>);
      case ArrowType::kDictionary:
        return store(cells, column_.indices, [this](const Cell& cell, std::int32_t& out) {
          const auto* text = std::get_if<std::string_view>(&cell);
          if (text == nullptr || text->empty()) return false;
          out = look_up(*text);
          return true;
        });
      case ArrowType::kLargeText:
        return add_texts(cells);
    }
    return 0;
  }

  // Fresh memory costs more than all else here, and in most traces a third of the columns never
  // change.
  template <class Value>
  std::uint64_t store(std::span<const Cell> cells, Table<Value>& values, const auto& read_cell) {
    const bool was_constant = column_.is_constant;
    const Value first = values.empty() ? Value{} : values[0];
    if (!was_constant) values.resize(rows_ + cells.size());
    std::array<Value, kRowsInWord> held;
    const std::span added(was_constant ? held.data() : &values[rows_], cells.size());
    std::uint64_t valid = 0;
    for (std::size_t row = cells.size(); row-- > 0;) {
      Value value = first;
      valid = valid * 2 + (read_cell(cells[row], value) ? 1 : 0);
      added[row] = value;
    }
    if (!was_constant) return valid;
    if (values.empty()) values.push_back(added[0]);
    if (added[0] == values[0] &&
        std::memcmp(added.data(), added.data() + 1, added.size_bytes() - sizeof(Value)) == 0)
      return valid;
    column_.is_constant = false;
    repeat_first(values, rows_);
    values.resize(rows_ + added.size());
    std::ranges::copy(added, &values[rows_]);
    return valid;
  }

  std::uint64_t add_texts(std::span<const Cell> cells) {
    std::uint64_t valid = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const bool has_text = has_plain_value(cells[row]);
      append_text(has_text ? plain_text(cells[row]) : std::string_view());
      valid |= std::uint64_t{has_text} << row;
    }
    return valid;
  }

  std::string_view plain_text(const Cell& cell) {
    return std::get<std::string_view>(to_plain(cell, mended_));
  }

  void append_text(std::string_view text) {
    const std::size_t start = column_.text.size();
    column_.text.resize(start + text.size());
    std::ranges::copy(text, column_.text.begin() + start);
    column_.text_offsets.push_back(static_cast<std::int64_t>(column_.text.size()));
  }

  // Within a block, text at the same address is the same text, so it need not be read.
  std::int32_t look_up(std::string_view text) {
    Recent& recent =
        recent_[reinterpret_cast<std::uintptr_t>(text.data()) * kHashFactor >> (64 - kRecentBits)];
    if (recent.text.data() != text.data() || recent.text.size() != text.size())
      recent = {text, find_or_add(text)};
    return recent.index;
  }

  [[gnu::noinline]] std::int32_t find_or_add(std::string_view text) {
    wanted_ = plain_text(text);
    return index_of_text_.try_emplace(wanted_, static_cast<std::int32_t>(index_of_text_.size()))
        .first->second;
  }

  // In order, since pandas sorts such a column by its dictionary.
  void write_dictionary() {
    std::vector<std::pair<std::string_view, std::int32_t>> entries(index_of_text_.begin(),
                                                                   index_of_text_.end());
    std::ranges::sort(entries);
    std::vector<std::int32_t> place(entries.size());
    for (std::size_t at = 0; at < entries.size(); ++at) {
      append_text(entries[at].first);
      place[static_cast<std::size_t>(entries[at].second)] = static_cast<std::int32_t>(at);
    }
    if (std::ranges::is_sorted(place)) return;
    for (std::int32_t& index : column_.indices) index = place[static_cast<std::size_t>(index)];
  }

  std::size_t index_;
  std::size_t rows_ = 0;
  ArrowColumn column_;
  std::array<Cell, kRowsInWord> cells_;
  std::array<std::string, kRowsInWord> made_;
  std::string mended_;
  std::string wanted_;
  std::array<Recent, std::size_t{1} << kRecentBits> recent_;
  std::unordered_map<std::string, std::int32_t> index_of_text_;
};

struct BatchTooLarge : std::exception {};

}  // namespace

ArrowType arrow_type_of(const Column& column) {
  if (column.type == ColumnType::kInteger) return ArrowType::kInt64;
  if (column.type == ColumnType::kReal) return ArrowType::kFloat64;
  return column.type == ColumnType::kText && !column.makes_text ? ArrowType::kDictionary
                                                                : ArrowType::kLargeText;
}

std::optional<ArrowBatch> make_arrow_batch(const DataTable& table,
                                           std::span<const std::size_t> columns,
                                           std::uint64_t max_bytes) try {
  std::vector<ColumnBuilder> builders;
  builders.reserve(columns.size());
  for (const std::size_t index : columns)
    builders.emplace_back(index, arrow_type_of(table.columns[index]));
  ArrowBatch batch;
  table.for_each_block([&](const RowBlock& block) {
    std::vector<std::function<void()>> tasks;
    tasks.reserve(builders.size());
    for (ColumnBuilder& builder : builders) tasks.emplace_back([&] { builder.add(block); });
    run_in_parallel(tasks);
    batch.rows += block.size;
    std::uint64_t bytes = 0;
    for (const ColumnBuilder& builder : builders) bytes += builder.bytes();
    if (bytes > max_bytes) throw BatchTooLarge();
  });
  for (ColumnBuilder& builder : builders) batch.columns.push_back(std::move(builder).finish());
  return batch;
} catch (const BatchTooLarge&) {
  return std::nullopt;
}

}  // namespace warptrace
