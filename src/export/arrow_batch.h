// A table's rows in Arrow's layout, with the values that SQLite gets. Numbers have 64 bits. The
// trace's own text is a dictionary, since a kernel's name can take kilobytes in millions of rows.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/table.h"
#include "columns/column.h"

namespace warptrace {

enum class ArrowType { kInt64, kFloat64, kLargeText, kDictionary };

ArrowType arrow_type_of(const Column& column);

// A batch is handed out in arrays of at most so many rows, which readers can share among threads.
constexpr std::size_t kRowsInArray = std::size_t{1} << 20;
constexpr std::size_t kRowsInWord = 64;

// Only those buffers are filled that its type needs.
struct ArrowColumn {
  ArrowType type = ArrowType::kInt64;
  // Its integers, reals or indices are all the same, so there are only those for one array.
  bool is_constant = true;
  Table<std::uint64_t> validity;  // a bit for each row
  Table<std::int64_t> integers;
  Table<double> reals;
  Table<std::int32_t> indices;
  Table<std::int64_t> text_offsets;  // of each row, or of each entry of the dictionary, and the end
  Table<char> text;
};

struct ArrowBatch {
  std::size_t rows = 0;
  std::vector<std::shared_ptr<const ArrowColumn>> columns;  // each can outlive the others
};

// Of the columns with those indices, which must differ. Nothing if that takes more than
// `max_bytes`.
std::optional<ArrowBatch> make_arrow_batch(const DataTable& table,
                                           std::span<const std::size_t> columns,
                                           std::uint64_t max_bytes = UINT64_MAX);

}  // namespace warptrace
