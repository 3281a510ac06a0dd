#include "export/sqlite_exporter.h"

#include <sqlite3.h>

#include <memory>

#include "base/text.h"
#include "export/plain_cell.h"
#include "export/row_counter.h"
#include "formats/sqlite/database.h"
#include "formats/sqlite/sqlite_importer.h"

namespace warptrace {
namespace {

constexpr std::string_view kFirstTable = "CREATE TABLE warptrace(schema INTEGER)";
// In the file's header. A schema that outgrows the first page moves to the end of the file.
constexpr std::string_view kApplicationId = "wtrc";
constexpr std::size_t kApplicationIdOffset = 68;

std::string_view sql_type(const Column& column) {
  if (column.type == ColumnType::kInteger)
    return column.key == "id" ? "INTEGER PRIMARY KEY" : "INTEGER";
  return column.type == ColumnType::kReal ? "REAL" : "TEXT";
}

}  // namespace

class SqliteExporter::Writer {
 public:
  explicit Writer(const std::string& path) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(
        sqlite_uri(path).c_str(), &opened,
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
        nullptr);
    connection_.reset(opened);
    check(status);
  }

  void run(const std::string& sql) {
    check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  // Only our own names become SQL; everything from the trace is bound.
  void create(const DataTable& table) {
    std::vector<std::string> columns;
    for (const Column& column : table.columns)
      columns.push_back(concat(column.key, " ", sql_type(column)));
    run(concat("CREATE TABLE ", table.name, "(", join(columns, ", "), ")"));
  }

  void add(const DataTable& table, RowCounter& counter) {
    const std::vector<Column>& columns = table.columns;
    const std::string insert =
        concat("INSERT INTO ", table.name, " VALUES(",
               join(std::vector<std::string>(columns.size(), "?"), ","), ")");
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), insert.c_str(), -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(prepared,
                                                                           sqlite3_finalize);
    std::vector<std::string> made(columns.size());
    table.for_each_row([&](std::span<const Cell> cells) {
      for (std::size_t at = 0; at < cells.size(); ++at)
        check(bind(prepared, static_cast<int>(at + 1), to_plain(cells[at], made[at])));
      sqlite3_step(prepared);
      check(sqlite3_reset(prepared));
      counter.count();
    });
  }

 private:
  static int bind(sqlite3_stmt* statement, int position, const PlainCell& cell) {
    if (const auto* real = std::get_if<double>(&cell))
      return sqlite3_bind_double(statement, position, *real);
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
      return sqlite3_bind_int64(statement, position, *number);
    }
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      return sqlite3_bind_text64(statement, position, text->data(), text->size(), SQLITE_STATIC,
                                 SQLITE_UTF8);
    }
    return sqlite3_bind_null(statement, position);
  }

  void check(int status) const {
    if (status == SQLITE_OK) return;
    throw Error(concat("cannot write the database: ", sqlite3_errmsg(connection_.get())),
                "Free some space, or use another disk.");
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

SqliteExporter::SqliteExporter(std::span<const DataTable> tables, OutputFile& out)
    : out_(out),
      path_(out.draft_path().empty() ? folder_.emplace().path() + "/export.sqlite"
                                     : out.draft_path()),
      database_(std::make_unique<Writer>(path_)) {
  // The file is a draft until it is whole, so it needs no journal.
  database_->run(
      concat("PRAGMA journal_mode = OFF; PRAGMA application_id = 0x77747263; PRAGMA synchronous = "
             "OFF; BEGIN;",
             kFirstTable, "; INSERT INTO warptrace VALUES(1)"));
  for (const DataTable& table : tables) database_->create(table);
}

SqliteExporter::~SqliteExporter() = default;

void SqliteExporter::add(std::span<const DataTable> tables, const Progress& progress) {
  std::size_t rows = 0;
  for (const DataTable& table : tables) rows += table.size_hint;
  RowCounter counter(progress, rows);
  for (const DataTable& table : tables) database_->add(table, counter);
}

bool looks_like_sqlite_export(std::string_view start) {
  return looks_like_sqlite(start) &&
         (start.find(kApplicationId) == kApplicationIdOffset || contains(start, kFirstTable));
}

void SqliteExporter::finish() {
  database_->run("COMMIT");
  database_.reset();
  if (!folder_) return;
  File file(path_, File::Mode::kRead);
  remove_path(folder_->path());  // now, in case a closed pipe ends us
  std::string block(std::size_t{1} << 20, '\0');
  while (const std::size_t count = file.read(block)) out_.write({block.data(), count});
}

}  // namespace warptrace
