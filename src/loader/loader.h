// Turns files of any format that we import into a Trace, a view or a Report.
//
//   const Loader loader;
//   const Trace trace = loader.trace(find_trace_files({"run.wtr"}));
//   const Report report = make_report(TraceView(trace, {.range = "step"}));
//
// It prints nothing. All its functions throw Error.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "formats/input.h"
#include "loader/piece_reader.h"
#include "loader/trace_files.h"
#include "trace/batch_sink.h"

namespace warptrace {

struct LoadSettings {
  MemoryLimit limit;

  // Starts a step that takes the whole job from one share to another.
  std::function<Progress(std::string label, double from, double to)> start_step;
};

struct LoadedRun {
  std::unique_ptr<const TraceView> view;
  // For several files, that of Loader::report(). Otherwise it is simply the view's, and left out.
  std::optional<Report> report;
  std::vector<std::string> file_of_process;  // if there are several
};

// What becomes of a GPU that is in several files. A report has it once for each.
enum class SharedGpus { kJoined, kOnceForEachFile };

class Loader {
 public:
  explicit Loader(LoadSettings settings = {}) : settings_(std::move(settings)) {}

  const MemoryLimit& limit() const { return settings_.limit; }

  // All files on one clock.
  Trace trace(const TraceFiles& files) const;
  // The same, but it may skip reading what the selection leaves out.
  std::unique_ptr<const TraceView> view(const TraceFiles& files, const Selection& selection) const;

  // Analyses one file at a time, and a recording that is too large for the limit in pieces.
  Report report(const TraceFiles& files, const Selection& selection,
                Depth depth = Depth::kCauses) const;

  // A view with a report whose times and devices are the view's. It reads each of several files
  // twice.
  LoadedRun view_with_report(const TraceFiles& files, const Selection& selection, Depth depth,
                             SharedGpus shared = SharedGpus::kJoined) const;

  // For what view() finds too large. Null unless it is a single .wtr file.
  std::unique_ptr<PieceReader> open_in_pieces(const TraceFiles& files) const;

  // Passes on all batches as they are read, for files of any size.
  void stream(const TraceFiles& files, BatchSink& sink) const;

  // Leaves out each file that has the same events as another, and returns a warning for it.
  std::vector<Warning> remove_repeats(TraceFiles& files) const;

  // For work that the caller does with open_in_pieces().
  Progress step(std::string label, double from, double to) const;

 private:
  void read_into(BoundedBuilder& builder, const TraceFiles& files, std::size_t index,
                 Progress progress) const;
  // It may leave out what the selection does.
  std::unique_ptr<const TraceView> view_of_one(const TraceFiles& files, std::size_t index,
                                               const Selection& selection,
                                               const Progress& progress) const;
  ReportDraft draft_of_one(const TraceFiles& files, std::size_t index, const Selection& selection,
                           Depth depth) const;
  // `first_processes` gets the index of each file's first process, and the count of all at its end.
  Trace read_all(const TraceFiles& files, std::vector<Index>& first_processes) const;
  std::vector<Time> delays_of(const TraceFiles& files, const Selection& selection) const;
  // `distinct` gets the files that do not repeat another.
  Report merge_reports(const TraceFiles& files, const Selection& selection, Depth depth,
                       std::vector<std::string>& distinct) const;

  LoadSettings settings_;
};

}  // namespace warptrace
