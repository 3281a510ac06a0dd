#include "export/view_exporter.h"

#include <algorithm>

#include "columns/trace_tables.h"
#include "export/csv_exporter.h"

namespace warptrace {
namespace {

std::string usual_table(const TraceView& view) {
  const Trace& trace = view.trace();
  // A selection or a piece may be empty although the trace has work.
  const bool has_work =
      !trace.operations.empty() || (!view.selection().is_everything() && !trace.works.empty()) ||
      (trace.loaded != kAllTime &&
       std::ranges::any_of(trace.streams, [](const Stream& one) { return one.id != kNone; }));
  return has_work || trace.samples.empty() ? "kernels" : "samples";
}

}  // namespace

ViewExporter::ViewExporter(OutputKind format, std::string table, OutputFile& out,
                           std::string out_name)
    : format_(format), table_(std::move(table)), out_(out), out_name_(std::move(out_name)) {
  if (format == OutputKind::kPerfetto) perfetto_.emplace(out);
  if (format == OutputKind::kSqlite) sqlite_.emplace(trace_tables(TraceView({})), out);
}

void ViewExporter::add_events(const TraceView& view, const Progress& progress) {
  if (perfetto_) perfetto_->add(view, progress);
  if (format_ == OutputKind::kFolded) folded_.add(view);
}

void ViewExporter::add_tables(const TraceView& view, std::span<const DataTable> tables,
                              const Progress& progress) {
  if (sqlite_) sqlite_->add(tables, progress);
  if (format_ != OutputKind::kCsv) return;
  if (table_.empty()) table_ = usual_table(view);
  const auto table = std::ranges::find(tables, table_, &DataTable::name);
  if (table == tables.end()) return;
  if (!std::exchange(has_header_, true)) {
    if (table_ != "samples" && !out_.draft_path().empty())
      check_replaceable(out_name_, OutputKind::kCsvOfEvents);
    out_.write(csv_header(*table));
  }
  export_csv_rows(*table, out_, progress);
}

void ViewExporter::finish(const std::vector<Warning>& warnings) {
  if (perfetto_) perfetto_->finish(warnings);
  if (sqlite_) sqlite_->finish();
  if (format_ == OutputKind::kFolded) folded_.write(out_);
}

void ViewExporter::write_whole(const TraceView& view, const Report* report,
                               const Progress& progress) {
  add_events(view, progress);
  add_tables(view, trace_tables(view, report), progress);
  finish(view.warnings());
}

void ViewExporter::add_piece(const TraceView& own, Interval time) {
  add_events(own, {});
  if (sqlite_ || format_ == OutputKind::kCsv) ids_.start_piece(own, time);
  std::vector<DataTable> tables = trace_tables(own, nullptr, &ids_);
  std::erase_if(tables, is_about_whole_run);
  add_tables(own, tables, {});
  latest_ = without_events(own.trace());
}

void ViewExporter::finish_pieces(const Report& report) {
  const TraceView view(latest_);
  std::vector<DataTable> tables = trace_tables(view, &report, &ids_);
  std::erase_if(tables, std::not_fn(is_about_whole_run));
  add_tables(view, tables, {});
  finish(report.warnings);
}

}  // namespace warptrace
