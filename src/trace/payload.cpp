#include "trace/payload.h"

#include <algorithm>

#include "trace/bytes.h"
#include "trace/schema_checks.h"

namespace warptrace {
namespace {

std::span<std::uint64_t> values_in(PayloadScratch& scratch, std::size_t count) {
  scratch.values.resize(std::max(scratch.values.size(), count));
  return {scratch.values.data(), count};
}

std::uint64_t bits(auto value) { return static_cast<std::uint64_t>(value); }

template <class Row>
void encode_table(const std::vector<Row>& rows, Encoded& out, PayloadScratch& scratch) {
  const std::span<std::uint64_t> values = values_in(scratch, rows.size());
  Encoded& column = scratch.column;
  const auto add_column = [&](ColumnId id, bool as_differences) {
    column.clear();
    encode_column(values, as_differences, column);
    append_varint(out.bytes, id);
    out.append_sized(column);
  };

  if constexpr (HasSpan<Row>) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values[i] = bits(rows[i].start) - (i == 0 ? 0 : bits(rows[i - 1].end));
    }
    add_column(kGapColumn, false);
    std::ranges::transform(rows, values.begin(),
                           [](const Row& row) { return bits(row.end) - bits(row.start); });
    add_column(kDurationColumn, false);
  }
  const Row blank;
  for_each_column<Row>([&](ColumnId id, auto member, auto content) {
    if (std::ranges::all_of(rows, [&](const Row& row) { return row.*member == blank.*member; })) {
      return;
    }
    std::ranges::transform(rows, values.begin(), [&](const Row& row) { return bits(row.*member); });
    add_column(id, content() == Holds::kRising);
  });
}

template <class Row>
void decode_table(ByteReader columns, std::size_t count, std::vector<Row>& rows,
                  PayloadScratch& scratch) {
  if (!rows.empty()) throw MalformedChunk("a table appears twice");
  if (count > kMaxRowsPerTable) throw MalformedChunk("a table has too many rows");
  rows.resize(count);
  const std::span<std::uint64_t> values = values_in(scratch, count);

  while (!columns.empty()) {
    const ColumnId id = columns.varint();
    const std::string_view bytes = columns.sized_bytes();
    const auto fill = [&]<class Field>(ColumnId wanted, Field Row::* member, auto /*content*/) {
      if (id != wanted) return;
      decode_column(bytes, values);
      for (std::size_t i = 0; i < count; ++i) rows[i].*member = static_cast<Field>(values[i]);
    };
    if constexpr (HasSpan<Row>) {
      fill(kGapColumn, &Row::start, schema::kNumber);
      fill(kDurationColumn, &Row::end, schema::kNumber);
    }
    for_each_column<Row>(fill);
  }
  if constexpr (HasSpan<Row>) {
    std::uint64_t time = 0;
    for (Row& row : rows) {
      row.start = static_cast<Time>(time += bits(row.start));
      row.end = static_cast<Time>(time += bits(row.end));
    }
  }
}

void decode_strings(ByteReader reader, std::size_t count, std::vector<std::string>& strings) {
  if (count > kMaxRowsPerTable || strings.size() > 1) throw MalformedChunk("too many strings");
  for (std::size_t i = 0; i < count; ++i) strings.emplace_back(reader.sized_bytes());
}

std::size_t rows_in(const Batch& batch, Holds target) {
  std::size_t count = batch.strings.size();
  for_each_shared_table(
      [&]<class Table>(Table /*table*/, const auto& rows) {
        if (Table::kHolds == target) count = rows.size();
      },
      batch);
  return count;
}

template <class Row>
void check_indices(const Batch& batch, const std::vector<Row>& rows) {
  for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
    if constexpr (is_index(content())) {
      const std::size_t limit = rows_in(batch, content());
      if (std::ranges::any_of(rows, [&](const Row& row) { return row.*member >= limit; })) {
        throw MalformedChunk("an index points outside its table");
      }
    }
  });
}

}  // namespace

void encode_payload(const Batch& batch, Encoded& out, PayloadScratch& scratch) {
  Encoded& table = scratch.table;
  table.clear();
  const auto add_table = [&](TableKind kind, std::size_t rows) {
    if (rows > kMaxRowsPerTable) throw Error("a batch has too many rows for one chunk");
    append_varint(out.bytes, kind);
    append_varint(out.bytes, rows);
    out.append_sized(table);
    out.breaks.push_back(out.bytes.size());
    table.clear();
  };

  for (const std::string& text : std::span(batch.strings).subspan(1)) {
    append_varint(table.bytes, text.size());
    table.bytes += text;
  }
  add_table(kStringsKind, batch.strings.size() - 1);
  for_each_table(
      [&](auto registered, const auto& rows) {
        if (rows.empty()) return;
        encode_table(rows, table, scratch);
        add_table(registered.kind, rows.size());
      },
      batch);
}

void decode_payload(std::string_view bytes, Batch& batch, PayloadScratch& scratch) {
  for (ByteReader reader(bytes); !reader.empty();) {
    const TableKind kind = reader.varint();
    const std::uint64_t count = reader.varint();
    const ByteReader content(reader.sized_bytes());
    bool known = kind == kStringsKind;
    if (known) decode_strings(content, count, batch.strings);
    for_each_table(
        [&](auto table, auto& rows) {
          if (kind != table.kind) return;
          decode_table(content, count, rows, scratch);
          known = true;
        },
        batch);
    if (!known) accumulate(batch.unknown_records, count);
  }
  for_each_table([&](auto /*table*/, const auto& rows) { check_indices(batch, rows); }, batch);
}

}  // namespace warptrace
