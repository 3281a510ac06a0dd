// Holds schema.h against the structs that it describes, while compiling.
#pragma once

#include <cstddef>
#include <cstdint>

#include "trace/schema.h"

namespace warptrace::schema {

// Stands for a table, in one byte.
template <class Row>
struct Placeholder {
  using value_type = Row;
  bool is_registered = false;
};

struct AnyField {
  template <class Field>
  operator Field() const;
};

template <class Row, class... Fields>
constexpr int count_fields() {
  if constexpr (requires { Row{Fields{}..., AnyField{}}; }) {
    return count_fields<Row, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

// Ids are small, so a set of them fits a word.
constexpr bool insert_id(std::uint64_t& ids, std::uint64_t id) {
  const bool is_new = (ids >> id & 1) == 0;
  ids |= std::uint64_t{1} << id;
  return is_new;
}

template <class Row>
constexpr bool stores_each_field_once() {
  std::uint64_t ids = HasSpan<Row> ? 1 << kGapColumn | 1 << kDurationColumn : 0;
  int fields = kUnstoredFields<Row> + (HasSpan<Row> ? 2 : 0);
  for_each_column<Row>(
      [&](ColumnId id, auto /*member*/, auto /*content*/) { fields += insert_id(ids, id); });
  return fields == count_fields<Row>();
}

constexpr bool registers_each_table_once() {
  BatchTables<Placeholder> tables;
  std::uint64_t kinds = 1 << kStringsKind;
  std::size_t count = 0;
  for_each_table(
      [&]<class Row>(auto table, Placeholder<Row>& member) {
        static_assert(stores_each_field_once<Row>(),
                      "each field of this row needs a column with an id of its own in schema.h");
        count += insert_id(kinds, table.kind) && !member.is_registered;
        member.is_registered = true;
      },
      tables);
  return count == sizeof tables;
}

constexpr bool each_index_has_a_table() {
  int tables = 1;  // the strings
  for_each_shared_table([&tables](auto /*table*/) { ++tables; });
  return tables == static_cast<int>(Holds::kCount) - static_cast<int>(Holds::kString);
}

static_assert(registers_each_table_once(),
              "each table needs a line with a kind of its own in schema.h's registry");
static_assert(each_index_has_a_table(), "each kind of index in Holds needs a SharedTable");

}  // namespace warptrace::schema
