// A trace as plain tables, for CSV and SQLite. docs/export.md lists their columns.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/export_source.h"

namespace warptrace {

// Unknown, a number, or valid UTF-8 that lasts while the row is taken.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string_view>;
using TakeRow = std::function<void(std::span<const Cell>)>;

struct FlatTable {
  std::string_view name;
  std::string_view columns;  // separated by spaces; "$" marks text, and "~" real numbers
  std::function<void(const TakeRow&)> for_each_row;
};

class FlatTables {
 public:
  explicit FlatTables(const ExportSource& source);
  FlatTables(const FlatTables&) = delete;
  FlatTables& operator=(const FlatTables&) = delete;
  ~FlatTables() = default;

  const std::vector<FlatTable>& all() const { return tables_; }

 private:
  class RowWriter;

  void add(std::string_view name, std::string_view columns, std::function<void(RowWriter&)> write);
  void add_work_tables();
  void add_host_tables();
  void add_descriptions();
  void add_samples();

  const Trace& trace_;
  std::vector<std::string> strings_;
  std::vector<std::string> labels_;
  std::vector<std::string> full_names_;
  std::vector<FlatTable> tables_;
};

}  // namespace warptrace
