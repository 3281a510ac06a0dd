#include <algorithm>
#include <optional>

#include "analysis/names.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "formats/csv/csv_exporter.h"
#include "formats/perfetto/perfetto_exporter.h"
#include "formats/sqlite/sqlite_exporter.h"
#include "formats/wtr/wtr_exporter.h"

namespace warptrace {
namespace {

// In the order of the words of --format.
constexpr OutputKind kExportFormats[] = {OutputKind::kRecording, OutputKind::kPerfetto,
                                         OutputKind::kSqlite, OutputKind::kCsv};

OutputKind format_by_extension(const std::string& path) {
  const std::optional<OutputKind> kind = kind_by_extension(path);
  if (kind && std::ranges::count(kExportFormats, *kind) > 0) return *kind;
  throw Error(concat("the name ", path, " does not tell the format"),
              "End it in .wtr, .pftrace, .sqlite or .csv, or give --format.");
}

using Messages = std::vector<std::string>;

Messages convert_to_wtr(const FileArguments& files, OutputFile& out) {
  ProgressBar bar;
  WtrExporter exporter(out);
  import_files(files, exporter, bar, 1);
  exporter.finish();
  if (exporter.is_whole()) return {};
  return {
      "The input is incomplete or could not all be read, so keep it. warptrace report on it says "
      "more."};
}

class ExportCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "OUT", output_, "The file to write, or - for stdout");
    options.choice(
        "--format", {"wtr", "perfetto", "sqlite", "csv"},
        [this](std::size_t index) { format_ = kExportFormats[index]; },
        "Default: by the output's extension");
    const std::vector<std::string> tables = {"kernels", "copies",  "calls",
                                             "ranges",  "samples", "warnings"};
    options.choice(
        "--table", tables, [this, tables](std::size_t index) { table_ = tables[index]; },
        "What a CSV file holds (default kernels, or samples if there are only those)");
    arguments_.declare(options);
  }

  int run() override {
    if (output_.empty())
      throw Error("export needs an output", "Name a file with -o, or - for stdout.");
    const OutputKind format = format_ ? *format_ : format_by_extension(output_);
    if (!table_.empty() && format != OutputKind::kCsv) {
      throw Error("--table is for CSV only", "Leave it out: the other formats hold every table.");
    }
    FileArguments files = trace_files(arguments_);
    protect_inputs(files.names, output_);
    OutputFile out(output_, format);
    if (format != OutputKind::kCsv && out.is_terminal()) {
      throw Error("this format is binary, and stdout is a terminal", "Name a file with -o.");
    }
    files = without_repeats(std::move(files));
    const Messages warnings = format == OutputKind::kRecording ? convert_to_wtr(files, out)
                                                               : write_trace(files, format, out);
    out.commit();
    for (const std::string& warning : warnings) tell_user("warning: " + warning);
    return 0;
  }

 private:
  Messages write_trace(const FileArguments& files, OutputKind format, OutputFile& out) const {
    constexpr double kReadingShare = 0.3;
    std::optional<ProgressBar> bar(std::in_place);
    const Trace trace = load_files(files, *bar, kReadingShare);
    ExportSource source{.trace = trace,
                        .progress = bar->step("writing " + output_, kReadingShare, 1)};
    if (out.is_terminal()) {
      source.progress = {};  // the bar would run through the rows
      bar.reset();
    }
    for (const Work& work : trace.works) source.labels.push_back(label_of(trace, work));
    for (const std::string& text : trace.strings) source.full_names.push_back(demangle(text));
    Messages messages;
    for (const Warning& warning : find_warnings(trace)) {
      source.warnings.emplace_back(warning.id, warning.message);
      messages.push_back(warning.message);
    }
    if (format == OutputKind::kPerfetto) export_perfetto(source, out);
    if (format == OutputKind::kSqlite) export_sqlite(source, out);
    const char* usual = trace.operations.empty() && !trace.samples.empty() ? "samples" : "kernels";
    const std::string table = table_.empty() ? usual : table_;
    if (format == OutputKind::kCsv) {
      if (table != "samples" && !out.draft_path().empty())
        check_replaceable(output_, OutputKind::kCsvOfEvents);
      export_csv(source, table, out);
    }
    return messages;
  }

  FileArguments arguments_;
  std::string output_;
  std::optional<OutputKind> format_;
  std::string table_;
};

}  // namespace

SubcommandEntry export_command() {
  return {"export", "Convert traces to .wtr, Perfetto, SQLite or CSV",
          "  warptrace export step.pt.trace.json -o step.wtr\n"
          "  warptrace export run-*.wtr -o run.pftrace\n"
          "  warptrace export run.wtr --format csv --table copies -o -",
          std::make_unique<ExportCommand>()};
}

}  // namespace warptrace
