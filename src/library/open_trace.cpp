#include "library/open_trace.h"

#include <algorithm>

#include "base/interruption.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "library/chosen_table.h"
#include "view/timeline_run.h"

namespace warptrace {
namespace {

Progress heed_interrupts(const std::string& /*label*/, double /*from*/, double /*to*/) {
  throw_if_interrupted();
  return [flag = interrupt_flag()](double /*share*/) { throw_if_interrupted(flag); };
}

std::function<NextBatch()> all_at_once(ArrowBatch batch) {
  return [batch = std::move(batch)]() -> NextBatch {
    return [left = std::optional(batch)]() mutable { return std::exchange(left, std::nullopt); };
  };
}

// A batch for each piece. The file is opened when the first is asked for.
class PieceBatches {
 public:
  PieceBatches(std::string path, FileVersions version, Selection selection, ChosenTable table)
      : path_(std::move(path)),
        version_(std::move(version)),
        selection_(std::move(selection)),
        table_(std::move(table)) {}

  std::optional<ArrowBatch> next() {
    version_.require_unchanged();
    if (!cursor_)
      cursor_.emplace(reader_.emplace(path_, users_memory_limit(MemoryLimit::kForTimeline)),
                      selection_);
    while (const std::optional<Piece> piece = cursor_->next()) {
      if (!piece->view) continue;
      const std::unique_ptr<const TraceView> own = piece->view->part_from(piece->own);
      ids_.start_piece(*own, piece->own);
      return table_.batch_of(trace_tables(*own, nullptr, &ids_));
    }
    return std::nullopt;
  }

 private:
  std::string path_;
  FileVersions version_;
  Selection selection_;
  ChosenTable table_;
  std::optional<PieceReader> reader_;
  std::optional<PieceReader::Cursor> cursor_;
  RowIds ids_;
};

std::function<NextBatch()> piece_by_piece(const std::string& path, const Selection& selection,
                                          const ChosenTable& table) {
  return [path, version = FileVersions(std::vector{path}), selection, table]() -> NextBatch {
    return [batches = std::make_shared<PieceBatches>(path, version, selection, table)] {
      return batches->next();
    };
  };
}

}  // namespace

OpenTrace::OpenTrace(const std::vector<std::string>& names, const std::string& fields,
                     Selection selection)
    : files_(find_trace_files(names, fields)), selection_(std::move(selection)) {
  FileVersions opened(files_.paths);
  if (is_one_file()) {
    read_one_file();
  } else {
    report();  // so that a bad file shows now. It takes the memory of one.
  }
  versions_ = std::move(opened);  // only now, since the first reading may be of growing files
}

OpenTrace::OpenTrace(const OpenTrace& other, Selection selection)
    : files_(other.files_),
      versions_(other.versions_),
      selection_(std::move(selection)),
      whole_(other.whole_) {
  if (whole_) {
    view_ = std::make_unique<const TraceView>(*whole_, selection_);
  } else if (files_.has_pipe()) {
    throw Error("a pipe cannot be read again", "Open it without a selection, and then select.");
  } else if (is_one_file()) {
    read_one_file();
  }
}

void OpenTrace::read_one_file() {
  const Loader reading = loader();
  try {
    view_ = reading.view(files_, selection_);
    if (selection_.is_everything()) whole_ = view_->trace();
  } catch (const OverMemoryLimit&) {
    is_in_pieces_ = reading.open_in_pieces(files_) != nullptr;
    if (!is_in_pieces_) throw;
  }
}

Loader OpenTrace::loader(double times_events) const {
  versions_.require_unchanged();
  return Loader({users_memory_limit(times_events), heed_interrupts});
}

OpenTrace::Analysis::Analysis(const OpenTrace& trace, Depth depth) {
  if (trace.view_) {
    report = make_report(*trace.view_, depth);
    return;
  }
  const Loader loader = trace.loader();
  const auto reader = trace.is_in_pieces_ ? loader.open_in_pieces(trace.files_) : nullptr;
  const auto keep_last = [this](const Piece& piece) {
    if (piece.view) last_piece = without_events(piece.view->trace());
  };
  report = reader ? reader->report(trace.selection_, depth, loader.step("", 0, 1), keep_last)
                  : loader.report(trace.files_, trace.selection_, depth);
}

OpenTrace::JoinedFiles::JoinedFiles(const OpenTrace& trace)
    : view(trace.loader(MemoryLimit::kForTimeline)
               .view_with_report(trace.files_, trace.selection_, Depth::kFigures)
               .view) {}

const OpenTrace::Analysis& OpenTrace::analysis(Depth depth) const {
  return analyses_[static_cast<std::size_t>(depth)].get(*this, depth);
}

std::string OpenTrace::html(HtmlLimits limits) const {
  limits = limits.within(users_memory_limit());
  if (view_) return html_report({*view_, files_.title}, report(), limits);
  TimelineRun run =
      load_timeline(loader(MemoryLimit::kForTimeline), files_, selection_, Depth::kCauses);
  const Report& own = run.analysed(Depth::kCauses);
  run.settle_on_typical_step(selection_);
  return html_report(run.shown(), own, limits);
}

const std::vector<Warning>& OpenTrace::warnings() const {
  return is_in_pieces_ ? report(Depth::kFigures).warnings : view().warnings();
}

OpenTable OpenTrace::table(const std::string& name, const std::vector<std::string>& columns) const {
  const ChosenTable chosen(name, columns);
  const Report* findings = name == "findings" ? &report() : nullptr;
  // The events and what is derived from them may take the other half.
  const std::uint64_t max_bytes = users_memory_limit().bytes / 2;
  std::optional<ArrowBatch> batch;
  if (!is_in_pieces_) {
    batch = chosen.batch_of(trace_tables(view(), findings), max_bytes);
  } else if (chosen.is_about_whole_run()) {
    const Analysis& whole = analysis(findings != nullptr ? Depth::kCauses : Depth::kFigures);
    const TraceView last(whole.last_piece);
    const RowIds ids;
    batch = chosen.batch_of(trace_tables(last, &whole.report, &ids), max_bytes);
  }
  if (batch) return {chosen.columns(), all_at_once(*std::move(batch))};
  if (!chosen.is_about_whole_run() && loader().open_in_pieces(files_))
    return {chosen.columns(), piece_by_piece(real_path(files_.paths.front()), selection_, chosen),
            true};
  throw OverMemoryLimit(
      concat("the table ", name, " of ", files_.title, " takes over ", format_bytes(max_bytes)),
      "Name the columns that you need, select a part, or set WARPTRACE_MEMORY_MIB to a higher "
      "limit.");
}

}  // namespace warptrace
