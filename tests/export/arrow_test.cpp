#include <gmock/gmock.h>

#include "base/error.h"
#include "export/arrow_stream.h"

namespace warptrace {
namespace {

using testing::ElementsAre;

bool is_valid(const ArrowArray& array, std::size_t row) {
  const auto* bits = static_cast<const std::uint8_t*>(array.buffers[0]);
  return bits == nullptr || (bits[row / 8] >> row % 8 & 1) != 0;
}

std::string text_at(const ArrowArray& array, std::size_t row) {
  const auto* offsets = static_cast<const std::int64_t*>(array.buffers[1]);
  const auto* text = static_cast<const char*>(array.buffers[2]);
  return {text + offsets[row], text + offsets[row + 1]};
}

// Of an integer, a text and a dictionary column, by how many buffers and which dictionary it has.
std::string cell_at(const ArrowArray& array, std::size_t row) {
  if (!is_valid(array, row)) return "null";
  if (array.n_buffers == 3) return text_at(array, row);
  if (array.dictionary == nullptr)
    return std::to_string(static_cast<const std::int64_t*>(array.buffers[1])[row]);
  const std::int32_t index = static_cast<const std::int32_t*>(array.buffers[1])[row];
  return text_at(*array.dictionary, static_cast<std::size_t>(index));
}

std::vector<std::string> row_at(const ArrowArray& rows, std::size_t row) {
  std::vector<std::string> cells;
  for (const ArrowArray* column :
       std::span(rows.children, static_cast<std::size_t>(rows.n_children)))
    cells.push_back(cell_at(*column, row));
  return cells;
}

DataTable numbers(std::size_t count) {
  return Columns<std::size_t>()
      .add("constant", [](std::size_t) { return 7; })
      .add("late", [](std::size_t row) { return row <= kRowsInArray ? 7 : -1; })
      .add("odd", [](std::size_t row) { return known(row % 2 * row); })
      .add("word", [](std::size_t row) -> std::string_view { return row % 2 == 0 ? "z" : "a\xff"; })
      .add("made", [](std::size_t row) { return std::string(row % 3, 'x'); })
      .table(
          "numbers",
          [count](const auto& take) {
            for (std::size_t row = 0; row < count; ++row) take(row);
          },
          count);
}

constexpr std::size_t kAllColumns[] = {0, 1, 2, 3, 4};

TEST(Arrow, ALongTableComesInArraysThatOutliveTheirStream) {
  const DataTable table = numbers(kRowsInArray + 2);
  ArrowArrayStream stream =
      make_arrow_stream(table.columns, [left = make_arrow_batch(table, kAllColumns)]() mutable {
        return std::exchange(left, std::nullopt);
      });
  std::array<ArrowArray, 3> arrays;
  for (ArrowArray& array : arrays) ASSERT_EQ(stream.get_next(&stream, &array), 0);
  stream.release(&stream);
  auto& [first, second, end] = arrays;
  EXPECT_EQ(end.release, nullptr);
  EXPECT_EQ(std::pair(first.length, second.length), std::pair(std::int64_t{kRowsInArray}, 2L));
  EXPECT_THAT(row_at(first, 0), ElementsAre("7", "7", "null", "z", "null"));
  EXPECT_THAT(row_at(first, kRowsInArray - 1), ElementsAre("7", "7", "1048575", "a\uFFFD", "null"));
  EXPECT_THAT(row_at(second, 0), ElementsAre("7", "7", "null", "z", "x"));
  EXPECT_THAT(row_at(second, 1), ElementsAre("7", "-1", "1048577", "a\uFFFD", "xx"));
  EXPECT_EQ(second.children[2]->null_count, 1);
  first.release(&first);
  second.release(&second);
}

TEST(Arrow, ABatchBeyondItsLimitIsNotMade) {
  EXPECT_FALSE(make_arrow_batch(numbers(1000), kAllColumns, 10'000));
  EXPECT_TRUE(make_arrow_batch(numbers(1000), kAllColumns, 100'000));
}

TEST(Arrow, AStreamThatHasFailedNeverPassesForEnded) {
  bool has_failed = false;
  ArrowArrayStream stream = make_arrow_stream({}, [&]() -> std::optional<ArrowBatch> {
    if (!std::exchange(has_failed, true)) throw Error("it is gone", "Bring it back.");
    return std::nullopt;
  });
  ArrowArray array;
  EXPECT_NE(stream.get_next(&stream, &array), 0);
  EXPECT_NE(stream.get_next(&stream, &array), 0);
  EXPECT_STREQ(stream.get_last_error(&stream), "it is gone. Bring it back.");
  stream.release(&stream);
}

}  // namespace
}  // namespace warptrace
