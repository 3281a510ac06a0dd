#include "formats/import.h"

#include <algorithm>

#include "base/text.h"
#include "formats/chrome/chrome_importer.h"
#include "formats/foreign_files.h"
#include "formats/nsys/nsys_report.h"
#include "formats/other_profilers.h"
#include "formats/smi/smi_importer.h"
#include "formats/sqlite/sqlite_importer.h"
#include "trace/wtr_reader.h"

namespace warptrace {
namespace {

void import_wtr(Input& input, BatchSink& sink) {
  std::string block(input.start().size(), '\0');
  read_wtr([&] { return std::string_view(block.data(), input.bytes().read(block)); }, sink);
  sink.damage().cut |= input.bytes().is_damaged();
}

// Exact signatures come first; a recording is recognised even if its start is damaged.
constexpr Importer kImporters[] = {{looks_like_sqlite, import_sqlite},
                                   {looks_like_nsys_report, import_nsys_report},
                                   {looks_like_wtr, import_wtr},
                                   {looks_like_smi_log, import_smi_log},
                                   {looks_like_json, import_chrome_json}};

const Importer* importer_for(Input& input) {
  const auto* found = std::ranges::find_if(
      kImporters, [&](const Importer& importer) { return importer.recognizes(input.start()); });
  return found == std::end(kImporters) ? nullptr : found;
}

// JSON, SQLite and CSV turn out to be another profiler's only as they are read.
void read_or_name_format(const Importer& importer, Input& input, BatchSink& sink) {
  const std::string start(input.start().substr(0, kOtherProfilerBytes));
  try {
    importer.read(input, sink);
  } catch (const NotATrace&) {
    refuse_other_profiler(start);
    throw;
  }
}

}  // namespace

bool holds_trace(Input& input) {
  const Importer* importer = importer_for(input);
  if (importer == nullptr) return false;
  if (importer->read == import_sqlite) return is_profiler_database(input);
  const std::string_view start = input.start();
  return importer->read != import_chrome_json || contains(start, "\"ph\"") ||
         contains(start, "\"traceEvents\"") || contains(start, "\"deviceProperties\"");
}

bool is_smi_log(Input& input) {
  const Importer* importer = importer_for(input);
  return importer != nullptr && importer->read == import_smi_log;
}

bool is_plain_recording(Input& input) {
  const Importer* importer = importer_for(input);
  return importer != nullptr && importer->read == import_wtr && input.is_plain_file();
}

void import_trace(Input& input, BatchSink& sink) {
  try {
    const Importer* importer = importer_for(input);
    if (importer == nullptr && !input.fields().empty()) return import_smi_log(input, sink);
    if (importer == nullptr) refuse_foreign_file(input);
    read_or_name_format(*importer, input, sink);
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw Error(concat("cannot read ", input.name(), ": ", error.what()), error.fix());
  }
}

}  // namespace warptrace
