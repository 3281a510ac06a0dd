#pragma once

#include "analysis/names.h"
#include "formats/csv/csv_exporter.h"
#include "formats/perfetto/perfetto_exporter.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "view/html_report.h"

namespace warptrace {

// Whatever a reader lets through must be safe for all that comes after it.
inline void use_trace(Trace trace) {
  ExportSource source{.trace = trace, .full_names = trace.strings};
  for (const Work& work : trace.works) source.labels.push_back(label_of(trace, work));
  OutputFile nowhere("/dev/null", OutputKind::kPerfetto);
  export_perfetto(source, nowhere);
  export_csv(source, "kernels", nowhere);
  export_csv(source, "samples", nowhere);
  const Report report = make_report(trace, {});
  json_report(report);
  text_report(report, {}, 10);
  html_report(trace, report, "");
}

}  // namespace warptrace
