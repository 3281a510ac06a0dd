#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/input.h"

struct sqlite3;
struct sqlite3_stmt;

namespace warptrace {

// One row of a scan. Columns are asked for by name, because tools add and drop them from version
// to version; one that the table lacks reads as NULL.
class SqliteRow {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  // A column's name must be a string literal: it is looked up once, and then known by address.
  bool has(const char* column) const;
  std::int64_t number(const char* column, std::int64_t if_null = 0) const;
  std::string_view bytes(const char* column) const;

  std::uint32_t u32(const char* column) const { return static_cast<std::uint32_t>(number(column)); }
  std::uint64_t u64(const char* column) const { return static_cast<std::uint64_t>(number(column)); }
  std::int32_t ordinal(const char* column) const {
    return static_cast<std::int32_t>(number(column, -1));
  }

 private:
  int index_of(const char* column) const;

  sqlite3_stmt* statement_;
  mutable std::vector<std::pair<const char*, int>> known_;
  mutable std::size_t next_ = 0;  // rows are asked the same questions in the same order
};

// Someone else's SQLite file. It is opened read-only, and no view, trigger, virtual table or
// computed column of its schema is ever evaluated. Failures throw Error.
class SqliteReader {
 public:
  SqliteReader(const std::string& path, Progress progress);

  bool has_table(std::string_view name) const { return tables_.contains(name); }

  std::vector<std::string> unscanned_tables() const;

  // Does nothing if there is no such table. Throws if it lacks one of the `required` columns.
  void scan(std::string_view table, std::initializer_list<std::string_view> required,
            const std::function<void(const SqliteRow&)>& visit);

 private:
  void run(const std::string& sql, const std::function<void(const SqliteRow&)>& visit);
  [[noreturn]] void fail() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::set<std::string, std::less<>> tables_;
  std::set<std::string, std::less<>> scanned_;
  Progress progress_;
  double pages_ = 1;
};

// A table of strings by id.
class SqliteStrings {
 public:
  SqliteStrings(SqliteReader& database, std::string_view table, const char* id_column);

  // "" for an id that is not there.
  std::string_view operator[](std::int64_t id) const;

 private:
  std::unordered_map<std::int64_t, std::string> by_id_;
};

// `path` as a URI, so that SQLite gives no meaning to names such as ":memory:".
std::string sqlite_uri(const std::string& path);

}  // namespace warptrace
