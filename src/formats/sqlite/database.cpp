#include "formats/sqlite/database.h"

#include <sqlite3.h>

#include <algorithm>
#include <iterator>

#include "base/paths.h"
#include "base/text.h"

namespace warptrace {

int SqliteRow::index_of(const char* column) const {
  for (std::size_t tried = 0; tried < known_.size(); ++tried) {
    if (known_[next_].first == column) return known_[next_].second;
    if (++next_ == known_.size()) next_ = 0;
  }
  int index = sqlite3_column_count(statement_) - 1;
  while (index >= 0 && sqlite3_stricmp(sqlite3_column_name(statement_, index), column) != 0)
    --index;
  return known_.emplace_back(column, index).second;
}

bool SqliteRow::has(const char* column) const {
  const int index = index_of(column);
  return index >= 0 && sqlite3_column_type(statement_, index) != SQLITE_NULL;
}

std::int64_t SqliteRow::number(const char* column, std::int64_t if_null) const {
  const int index = index_of(column);
  if (index < 0) return if_null;
  const std::int64_t value = sqlite3_column_int64(statement_, index);
  return value != 0 || if_null == 0 || has(column) ? value : if_null;
}

std::string_view SqliteRow::bytes(const char* column) const {
  const int index = index_of(column);
  if (index < 0) return {};
  const void* data = sqlite3_column_type(statement_, index) == SQLITE_BLOB
                         ? sqlite3_column_blob(statement_, index)
                         : sqlite3_column_text(statement_, index);
  return {static_cast<const char*>(data),
          static_cast<std::size_t>(sqlite3_column_bytes(statement_, index))};
}

std::string sqlite_uri(const std::string& path) {
  const std::string whole = real_path(path);
  return (whole.starts_with('/') ? "file://" : "file:///") +  // before a drive's letter
         replace_all(replace_all(replace_all(whole, "%", "%25"), "?", "%3F"), "#", "%23");
}

SqliteReader::SqliteReader(const std::string& path, Progress progress)
    : connection_(nullptr, sqlite3_close), progress_(std::move(progress)) {
  // An immutable file needs no locks, which NFS may lack. But it would hide a write-ahead log.
  const std::string uri = sqlite_uri(path) + (path_exists(path + "-wal") ? "" : "?immutable=1");
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(
      uri.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature : {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW,
                            SQLITE_DBCONFIG_ENABLE_TRIGGER}) {
    sqlite3_db_config(opened, feature, 0, nullptr);
  }
  sqlite3_drop_modules(opened, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, 64 << 20);
  run("PRAGMA cell_size_check = ON", [](const SqliteRow&) {});
  run("SELECT name FROM sqlite_master WHERE type = 'table'",
      [this](const SqliteRow& row) { tables_.emplace(row.bytes("name")); });
  run("PRAGMA page_count", [this](const SqliteRow& row) {
    pages_ = std::max(1.0, static_cast<double>(row.number("page_count")));
  });
}

void SqliteReader::fail() const {
  throw Error(concat("it is a SQLite file that is cut short or damaged (",
                     sqlite3_errmsg(connection_.get()), ")"),
              "Copy it again in binary mode, or export it again.");
}

void SqliteReader::run(const std::string& sql, const std::function<void(const SqliteRow&)>& visit) {
  constexpr std::uint64_t kRowsPerUpdate = 1 << 14;
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK)
    fail();
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared,
                                                                             sqlite3_finalize);
  const SqliteRow row(prepared);
  int status = 0;
  for (std::uint64_t count = 1; (status = sqlite3_step(prepared)) == SQLITE_ROW; ++count) {
    visit(row);
    if (count % kRowsPerUpdate != 0) continue;
    int pages_read = 0;
    int unused = 0;
    sqlite3_db_status(connection_.get(), SQLITE_DBSTATUS_CACHE_MISS, &pages_read, &unused, 0);
    progress_(pages_read / pages_);
  }
  if (status != SQLITE_DONE) fail();
}

std::vector<std::string> SqliteReader::unscanned_tables() const {
  std::vector<std::string> names;
  std::ranges::set_difference(tables_, scanned_, std::back_inserter(names));
  return names;
}

void SqliteReader::scan(std::string_view table, std::initializer_list<std::string_view> required,
                        const std::function<void(const SqliteRow&)>& visit) {
  if (!has_table(table)) return;
  scanned_.emplace(table);
  const auto quote = [](std::string_view name) {
    return concat('"', replace_all(std::string(name), "\"", "\"\""), '"');
  };
  std::vector<std::string> columns;  // table_info leaves out the computed ones
  run(concat("PRAGMA table_info(", table, ")"),
      [&](const SqliteRow& row) { columns.push_back(quote(row.bytes("name"))); });
  for (const std::string_view column : required) {
    if (std::ranges::find(columns, quote(column)) != columns.end()) continue;
    throw Error(concat("its table ", table, " has no column '", column, "'"),
                "Export it again with the tool that recorded it.");
  }
  run(concat("SELECT ", join(columns, ", "), " FROM ", table), visit);
}

SqliteStrings::SqliteStrings(SqliteReader& database, std::string_view table,
                             const char* id_column) {
  database.scan(table, {id_column, "value"}, [&](const SqliteRow& row) {
    by_id_.emplace(row.number(id_column), row.bytes("value"));
  });
}

std::string_view SqliteStrings::operator[](std::int64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? std::string_view() : found->second;
}

}  // namespace warptrace
