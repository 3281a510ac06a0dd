#include <algorithm>
#include <optional>

#include "analysis/excerpt.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/file_arguments.h"
#include "columns/trace_tables.h"
#include "export/view_exporter.h"
#include "export/window_exporter.h"
#include "export/wtr_exporter.h"
#include "trace/excerpt_writer.h"

namespace warptrace {
namespace {

// In the order of the words of --format.
constexpr OutputKind kExportFormats[] = {OutputKind::kRecording, OutputKind::kPerfetto,
                                         OutputKind::kSqlite, OutputKind::kCsv,
                                         OutputKind::kFolded};

OutputKind format_by_extension(const std::string& path) {
  const std::optional<OutputKind> kind = kind_by_extension(path);
  if (kind && std::ranges::count(kExportFormats, *kind) > 0) return *kind;
  throw Error(concat("the name ", path, " does not tell the format"),
              "End it in .wtr, .pftrace, .sqlite, .csv or .folded, or give --format.");
}

using Messages = std::vector<std::string>;

Messages messages_of(const std::vector<Warning>& warnings) {
  Messages messages;
  for (const Warning& warning : warnings) messages.push_back(warning.message);
  return messages;
}

Messages convert_to_wtr(TraceFiles files, OutputFile& out) {
  ProgressBar bar;
  const Loader loader = loader_with(bar);
  Messages messages = messages_of(loader.remove_repeats(files));
  WtrExporter exporter(out);
  loader.stream(files, exporter);
  exporter.finish();
  if (!exporter.is_whole()) {
    messages.emplace_back(
        "The input is incomplete or could not all be read, so keep it. warptrace report on it says "
        "more.");
  }
  return messages;
}

class ExportCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "OUT", output_, "The file to write, or - for stdout");
    options.choice(
        "--format", {"wtr", "perfetto", "sqlite", "csv", "folded"},
        [this](std::size_t index) { format_ = kExportFormats[index]; },
        "Default: by the output's extension");
    const std::vector<std::string> tables = trace_table_names();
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
    const TraceFiles files = arguments_.find();
    protect_inputs(files.paths, output_);
    OutputFile out(output_, format);
    if (format != OutputKind::kCsv && format != OutputKind::kFolded && out.is_terminal()) {
      throw Error("this format is binary, and stdout is a terminal", "Name a file with -o.");
    }
    const bool converts = format == OutputKind::kRecording && arguments_.selection.is_everything();
    const Messages warnings =
        converts ? convert_to_wtr(files, out) : write_view(files, format, out);
    out.commit();
    for (const std::string& warning : warnings) tell_user("warning: " + warning);
    return 0;
  }

 private:
  // Several files are taken as the report takes them, unless they can be read only once.
  LoadedRun load(const Loader& loader, const TraceFiles& files, Depth depth) const {
    if (files.has_pipe()) return {loader.view(files, arguments_.selection), std::nullopt};
    return loader.view_with_report(files, arguments_.selection, depth);
  }

  Messages write_view(const TraceFiles& files, OutputKind format, OutputFile& out) const {
    constexpr double kReadingShare = 0.3;
    ViewExporter exporter(format, table_, out, output_);
    const Depth depth = exporter.wants_findings() ? Depth::kCauses : Depth::kFigures;
    std::optional<ProgressBar> bar(std::in_place);
    const auto start_writing = [&](double share) {
      if (out.is_terminal()) bar.reset();  // it would run through the rows
      return bar ? bar->step("writing " + output_, share, 1) : Progress();
    };
    const Loader loader = loader_with(*bar, kReadingShare, MemoryLimit::kForTimeline);
    LoadedRun run;
    try {
      run = load(loader, files, depth);
    } catch (const OverMemoryLimit& error) {
      const std::unique_ptr<PieceReader> reader = loader.open_in_pieces(files);
      if (!reader) throw;
      if (format == OutputKind::kRecording) return write_window(*reader, out, error);
      const Report report =
          reader->report(arguments_.selection, depth, start_writing(0), [&](const Piece& piece) {
            if (piece.view) exporter.add_piece(*piece.view->part_from(piece.own), piece.own);
          });
      exporter.finish_pieces(report);
      return messages_of(report.warnings);
    }
    const Progress progress = start_writing(kReadingShare);
    if (format == OutputKind::kRecording) {
      WtrExporter recording(out);
      write_excerpt(make_excerpt(*run.view), recording);
      recording.finish();
    } else {
      exporter.write_whole(*run.view, run.report ? &*run.report : nullptr, progress);
    }
    return messages_of(run.view->warnings());
  }

  Messages write_window(PieceReader& reader, OutputFile& out, const Error& too_large) const {
    const Selection& selection = arguments_.selection;
    if (!selection.range.empty())
      throw Error(too_large.what(),
                  "With --range, a .wtr file is made in memory. Narrow it with --from and --to.");
    WtrExporter recording(out);
    copy_window(reader.recording(), {selection.from, selection.to}, recording);
    recording.finish();
    return {};
  }

  FileArguments arguments_;
  std::string output_;
  std::optional<OutputKind> format_;
  std::string table_;
};

}  // namespace

SubcommandEntry export_command() {
  return {"export", "Convert traces to .wtr, Perfetto, SQLite, CSV or folded stacks",
          "  warptrace export step.pt.trace.json -o step.wtr\n"
          "  warptrace export run-*.wtr -o run.pftrace\n"
          "  warptrace export run.wtr --from 2s --to 3s -o part.wtr\n"
          "  warptrace export run.wtr --format csv --table copies -o -",
          std::make_unique<ExportCommand>()};
}

}  // namespace warptrace
