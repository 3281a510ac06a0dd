#pragma once

#include "analysis/excerpt.h"
#include "columns/trace_tables.h"
#include "export/csv_exporter.h"
#include "export/perfetto_exporter.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "trace/excerpt_writer.h"
#include "trace/trace_builder.h"
#include "view/html_report.h"

namespace warptrace {

inline void use_view(const TraceView& view) {
  OutputFile nowhere("/dev/null", OutputKind::kPerfetto);
  PerfettoExporter perfetto(nowhere);
  perfetto.add(view, {});
  perfetto.finish(view.warnings());
  for (const DataTable& table : trace_tables(view)) export_csv_rows(table, nowhere, {});
  const Report report = make_report(view);
  json_report(report);
  text_report(report, {}, 10);
  html_report({view}, report);
  html_report({view}, report, {.slices = 16, .plot_steps = 16});
}

// Whatever a reader lets through must be safe for all that comes after it.
inline void use_trace(const Trace& trace) {
  use_view(TraceView(trace));
  const bool has_ranges = std::ranges::any_of(trace.ranges, names_work, &Range::kind);
  const TraceView part(trace, {.from = 0, .to = kSecond, .range = has_ranges ? "*" : ""});
  use_view(part);
  TraceBuilder builder;
  write_excerpt(make_excerpt(part), builder);
  make_report(TraceView(std::move(builder).finish()));
}

}  // namespace warptrace
