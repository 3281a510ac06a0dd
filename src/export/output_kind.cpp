#include "export/output_kind.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "export/csv_exporter.h"
#include "export/folded_exporter.h"
#include "export/packet_writer.h"
#include "export/sqlite_exporter.h"
#include "formats/chrome/chrome_importer.h"
#include "formats/import.h"
#include "formats/other_profilers.h"
#include "formats/sqlite/sqlite_importer.h"
#include "trace/wtr_reader.h"

namespace warptrace {
namespace {

bool looks_like_html(std::string_view start) {
  const std::string opening = lower_case(trim(start).substr(0, 16));
  return opening.starts_with("<!doctype html") || opening.starts_with("<html");
}

bool looks_like_facts(std::string_view start) {
  return trim(start).starts_with('{') && contains(start.substr(0, 64), "\"warptrace-facts\"");
}

bool looks_like_csv_log(std::string_view start) { return csv_table_of(start) == "samples"; }

bool looks_like_csv_export(std::string_view start) { return !csv_table_of(start).empty(); }

bool looks_like_csv_of_events(std::string_view start) {
  return looks_like_csv_export(start) && !looks_like_csv_log(start);
}

struct KindOfOutput {
  OutputKind kind;
  std::string_view noun;
  std::string_view extensions;
  bool (*has_content)(std::string_view start);
};

constexpr KindOfOutput kKindsOfOutput[] = {
    {OutputKind::kRecording, "a recording", ".wtr", looks_like_wtr},
    {OutputKind::kPerfetto, "a Perfetto trace", ".pftrace .perfetto-trace .perfetto .pb",
     looks_like_perfetto_export},
    {OutputKind::kSqlite, "a SQLite export", ".sqlite .sqlite3 .db", looks_like_sqlite_export},
    {OutputKind::kCsv, "a CSV export", ".csv", looks_like_csv_export},
    {OutputKind::kCsvOfEvents, "a table of events", ".csv", looks_like_csv_of_events},
    // Other tools log to .csv too.
    {OutputKind::kCsvLog, "a log that warptrace wrote", "", looks_like_csv_log},
    {OutputKind::kFolded, "a file of folded stacks", ".folded", looks_like_folded_export},
    {OutputKind::kHtml, "an HTML page", ".html .htm", looks_like_html},
    {OutputKind::kFacts, "a file of saved facts", ".json", looks_like_facts}};

bool has_extension(std::string_view path, const KindOfOutput& kind) {
  const std::string name = lower_case(path);
  return std::ranges::any_of(split(kind.extensions, ' '),
                             [&](std::string_view extension) { return name.ends_with(extension); });
}

// All sorts of programs keep their data as JSON, SQLite or protocol buffers, under those
// extensions.
bool is_other_programs_data(std::string_view path, std::string_view start) {
  return looks_like_sqlite(start) || (looks_like_json(start) && contains(start, "\"")) ||
         lower_case(path).ends_with(".pb");
}

}  // namespace

std::optional<OutputKind> kind_by_extension(std::string_view path) {
  for (const KindOfOutput& known : kKindsOfOutput) {
    if (has_extension(path, known)) return known.kind;
  }
  return std::nullopt;
}

void check_replaceable(const std::string& path, OutputKind kind) {
  if (!is_regular_file(path)) return;
  File file(path, File::Mode::kRead);
  if (file.lock_state() == File::Lock::kHeld)
    throw Error(concat("another warptrace is recording to ", path), "Choose another name.");

  const KindOfOutput& wanted = *std::ranges::find(kKindsOfOutput, kind, &KindOfOutput::kind);
  std::string start(std::size_t{64} << 10, '\0');
  start.resize(file.read(start));
  if (start.empty() || wanted.has_content(start)) return;
  Input input(path, {});
  const bool is_trace = holds_trace(input) || is_from_other_profiler(input.start());
  if (!is_trace && has_extension(path, wanted) && !is_other_programs_data(path, start)) return;
  throw Error(concat("will not replace ", path, ", which ",
                     is_trace ? "holds a trace and " : "exists and ", "is not ", wanted.noun),
              "Give the output another name, or remove that file first.");
}

}  // namespace warptrace
