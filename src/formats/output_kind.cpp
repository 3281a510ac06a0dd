#include "formats/output_kind.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "formats/csv/csv_exporter.h"
#include "formats/import.h"
#include "formats/perfetto/packet_writer.h"
#include "formats/sqlite/sqlite_exporter.h"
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
    // Other tools log to .csv too, and hours of readings cannot be taken again.
    {OutputKind::kCsvLog, "a CSV file that warptrace wrote", "", looks_like_csv_export},
    {OutputKind::kHtml, "an HTML page", ".html .htm", looks_like_html},
    {OutputKind::kFacts, "a file of saved facts", ".json", looks_like_facts}};

}  // namespace

std::optional<OutputKind> kind_by_extension(std::string_view path) {
  const std::string name = lower_case(path);
  for (const KindOfOutput& known : kKindsOfOutput) {
    for (const std::string_view extension : split(known.extensions, ' ')) {
      if (name.ends_with(extension)) return known.kind;
    }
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
  const bool is_trace = holds_trace(input);
  if (!is_trace && kind_by_extension(path) == kind) return;
  throw Error(concat("will not replace ", path, ", which ",
                     is_trace ? "holds a trace and " : "exists and ", "is not ", wanted.noun),
              "Give the output another name, or remove that file first.");
}

}  // namespace warptrace
