#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "columns/row_ids.h"
#include "export/folded_exporter.h"
#include "export/perfetto_exporter.h"
#include "export/sqlite_exporter.h"

namespace warptrace {

// Writes a view, or a recording's pieces, as Perfetto, SQLite, CSV or folded stacks. Its functions
// throw Error.
class ViewExporter {
 public:
  // `table` is that of a CSV file, or "" for the usual one.
  ViewExporter(OutputKind format, std::string table, OutputFile& out, std::string out_name);

  bool wants_findings() const { return format_ == OutputKind::kSqlite || table_ == "findings"; }

  // The findings are those of `report`, or without one the view's own.
  void write_whole(const TraceView& view, const Report* report, const Progress& progress);

  // `own` is part_from(time) of the piece's view.
  void add_piece(const TraceView& own, Interval time);
  void finish_pieces(const Report& report);

 private:
  void add_events(const TraceView& view, const Progress& progress);
  void add_tables(const TraceView& view, std::span<const DataTable> tables,
                  const Progress& progress);
  void finish(const std::vector<Warning>& warnings);

  OutputKind format_;
  std::string table_;
  OutputFile& out_;
  std::string out_name_;
  bool has_header_ = false;
  std::optional<PerfettoExporter> perfetto_;
  std::optional<SqliteExporter> sqlite_;
  FoldedExporter folded_;
  RowIds ids_;
  Trace latest_;  // without its events
};

}  // namespace warptrace
