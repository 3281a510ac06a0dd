#pragma once

#include <memory>
#include <optional>
#include <span>

#include "columns/column.h"
#include "export/output_file.h"
#include "formats/input.h"

namespace warptrace {

// Writes a new database. Its functions throw Error.
class SqliteExporter {
 public:
  // It makes those tables, without rows.
  SqliteExporter(std::span<const DataTable> tables, OutputFile& out);
  SqliteExporter(const SqliteExporter&) = delete;
  SqliteExporter& operator=(const SqliteExporter&) = delete;
  ~SqliteExporter();

  void add(std::span<const DataTable> tables, const Progress& progress);
  void finish();

 private:
  class Writer;

  OutputFile& out_;
  std::optional<TemporaryDirectory> folder_;  // where it is made, if it goes to a stream
  std::string path_;
  std::unique_ptr<Writer> database_;
};

bool looks_like_sqlite_export(std::string_view start);

}  // namespace warptrace
