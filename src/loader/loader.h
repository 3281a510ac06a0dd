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
#include "loader/trace_files.h"
#include "trace/batch_sink.h"
#include "trace/wtr_excerpt.h"

namespace warptrace {

// Two thirds of the machine's or the container's memory, since analysis needs the rest.
std::uint64_t default_memory_limit();

// Says "cannot read FILE: its events need over ... of memory".
class OverMemoryLimit : public Error {
 public:
  using Error::Error;
};

struct LoadSettings {
  std::uint64_t memory_limit = default_memory_limit();
  std::string advice_at_limit;  // the fix of OverMemoryLimit

  // Starts a step that takes the whole job from one share to another.
  std::function<Progress(std::string label, double from, double to)> start_step;
};

struct LoadedRun {
  std::unique_ptr<const TraceView> view;
  // For several files, that of Loader::report(). Otherwise it is simply the view's, and left out.
  std::optional<Report> report;
};

class Loader {
 public:
  explicit Loader(LoadSettings settings = {}) : settings_(std::move(settings)) {}

  // All files on one clock.
  Trace trace(const TraceFiles& files) const;
  // The same, but it may skip reading what the selection leaves out.
  std::unique_ptr<const TraceView> view(const TraceFiles& files, const Selection& selection) const;

  // Analyses one file at a time, so that it needs only the memory of the largest.
  Report report(const TraceFiles& files, const Selection& selection,
                Depth depth = Depth::kCauses) const;

  // A view with a report whose times and devices are the view's. It reads each of several files
  // twice.
  LoadedRun view_with_report(const TraceFiles& files, const Selection& selection,
                             Depth depth) const;

  // Passes on all batches as they are read, for files of any size.
  void stream(const TraceFiles& files, BatchSink& sink) const;

  // Leaves out each file that has the same events as another, and returns a warning for it.
  std::vector<Warning> remove_repeats(TraceFiles& files) const;

 private:
  class BoundedBuilder;

  Progress step(std::string label, double from, double to) const;
  Trace read_one(const TraceFiles& files, std::size_t index, TimeWindow window,
                 Progress progress) const;
  // `first_processes` gets the index of each file's first process, and the count of all at its end.
  Trace read_all(const TraceFiles& files, TimeWindow window,
                 std::vector<Index>& first_processes) const;
  std::vector<Time> delays_of(const TraceFiles& files, const Selection& selection) const;
  // `distinct` gets the files that do not repeat another.
  Report merge_reports(const TraceFiles& files, const Selection& selection, Depth depth,
                       std::vector<std::string>& distinct) const;

  LoadSettings settings_;
};

}  // namespace warptrace
