#include "cli/load.h"

#include <algorithm>
#include <set>

#include "analysis/report_merger.h"
#include "base/machine_memory.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "formats/foreign_files.h"
#include "formats/import.h"
#include "trace/clock_alignment.h"
#include "trace/trace_builder.h"

namespace warptrace {
namespace {

// Refuses in good time what would otherwise get us, or someone else's job, killed.
class BoundedBuilder : public TraceBuilder {
 public:
  void add(Batch& batch) override {
    TraceBuilder::add(batch);
    if (bytes() <= limit_) return;
    throw Error(concat("its events need over ", format_bytes(limit_), " of memory"),
                "Select a part of a .wtr file with --from and --to (warptrace export makes one of "
                "any trace), or set WARPTRACE_MEMORY_MIB to a higher limit.");
  }

 private:
  static std::uint64_t memory_limit() {
    const auto chosen = parse_number<std::uint32_t>(environment("WARPTRACE_MEMORY_MIB"));
    return chosen ? std::uint64_t{*chosen} << 20
                  : machine_memory() / 3 * 2;  // analysis needs the rest
  }

  std::uint64_t limit_ = memory_limit();
};

// In a folder, other JSON such as a job's settings is common, and is told by its start.
bool is_trace_file(const std::string& path) {
  Input input(path, {});
  if (!may_be_trace(input)) return false;
  const std::string_view start = trim(input.start());
  return (!start.starts_with('{') && !start.starts_with('[')) || contains(start, "\"ph\"") ||
         contains(start, "\"traceEvents\"") || contains(start, "\"deviceProperties\"");
}

// What a rank leaves when it dies before it has written an event.
bool is_unfinished_trace(const std::string& path) {
  const bool is_named_so =
      path.ends_with(".json") || path.ends_with(".json.gz") || path.ends_with(".wtr");
  Input input(path, {});
  return is_named_so &&
         (trim(input.start()).empty() || contains(input.start(), "\"schemaVersion\""));
}

std::vector<std::string> traces_in(const std::string& folder,
                                   std::vector<std::string>* unfinished) {
  std::vector<std::string> traces;
  std::vector<std::string> others;
  for (const std::string& name : list_directory(folder)) {
    const std::string path = concat(folder, folder.ends_with('/') ? "" : "/", name);
    if (name.starts_with('.') || !is_regular_file(path)) continue;
    // nsys leaves its export beside the report, and both hold the same events.
    if (name.ends_with(".nsys-rep") && path_exists(path.substr(0, path.rfind('.')) + ".sqlite"))
      continue;
    if (is_trace_file(path)) {
      traces.push_back(path);
    } else {
      (unfinished != nullptr && is_unfinished_trace(path) ? *unfinished : others).push_back(name);
    }
  }
  if (traces.empty()) throw NotATrace(concat("the folder ", folder, " has no traces"));
  if (!others.empty()) {
    tell_user(concat("skipped ", count_of(others.size(), "file"), " in ", folder,
                     " that held no trace, such as ", others.front()));
  }
  return traces;
}

Trace load_one(const std::string& path, TimeWindow window, Progress progress) {
  Input input(path, std::move(progress));
  BoundedBuilder builder;
  import_trace(input, builder, window);
  return std::move(builder).finish();
}

// The share of the bar at which file `index` starts.
double share_at(double index, const std::vector<std::string>& files) {
  return index / static_cast<double>(files.size());
}

std::optional<Time> wall_start(const Trace& trace) {
  std::optional<Time> first;
  for (const Process& process : trace.processes) {
    if (const auto start = wall_start(process.identity))
      first = std::min(first.value_or(*start), *start);
  }
  return first;
}

// How long after the earliest file each one began. --from and --to count from that one.
std::vector<Time> late_starts(const std::vector<std::string>& files, ProgressBar& bar) {
  std::vector<std::optional<Time>> starts;
  Time earliest = kForever;
  for (const std::string& path : files) {
    if (path == "-" || (path_exists(path) && !is_regular_file(path))) {
      throw Error("--from and --to read each of several files twice, which a pipe does not allow",
                  "Save it to a file first.");
    }
    starts.push_back(wall_start(load_one(path, {0, 0}, bar.step("lining up " + path, 0, 0))));
    earliest = std::min(earliest, starts.back().value_or(kForever));
  }
  std::vector<Time> delays;
  for (const std::optional<Time> start : starts) delays.push_back(start ? *start - earliest : 0);
  return delays;
}

Selection earlier_by(Selection selection, Time delay) {
  if (selection.from != -kForever) selection.from = shifted(selection.from, -delay);
  if (selection.to != kForever) selection.to = shifted(selection.to, -delay);
  return selection;
}

Report report_on(const std::vector<std::string>& files, const Selection& selection, Depth depth) {
  constexpr double kReadingShare = 0.7;
  ProgressBar bar;
  const bool needs_delays =
      files.size() > 1 && !TimeWindow{selection.from, selection.to}.is_everything();
  const std::vector<Time> delays =
      needs_delays ? late_starts(files, bar) : std::vector<Time>(files.size());

  ReportMerger merger(selection);
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string& path = files[index];
    const Selection own = earlier_by(selection, delays[index]);
    const double begun = share_at(static_cast<double>(index), files);
    const double read = begun + share_at(kReadingShare, files);
    // A range that is named must be found, even if it lies outside the window.
    Trace trace = load_one(path, own.range.empty() ? TimeWindow{own.from, own.to} : TimeWindow{},
                           bar.step("reading " + path, begun, read));
    bar.step("analysing " + path, read, read);
    if (files.size() == 1) return make_report(trace, own, depth);
    try {
      merger.add(path, make_report(trace, own, depth), wall_start(trace));
    } catch (const UnknownRange& error) {
      merger.add_without_range(path, error);
    }
  }
  return std::move(merger).finish();
}

}  // namespace

std::vector<std::string> trace_files(const std::vector<std::string>& arguments,
                                     std::vector<std::string>* unfinished) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  for (const std::string& argument : arguments) {
    const bool is_folder = argument != "-" && is_directory(argument);
    for (const std::string& path :
         is_folder ? traces_in(argument, unfinished) : std::vector{argument}) {
      if (seen.insert(is_regular_file(path) ? real_path(path) : path).second) files.push_back(path);
    }
  }
  return files;
}

std::string title_for(const std::vector<std::string>& arguments) {
  std::string_view first = arguments.front();
  while (first.size() > 1 && first.ends_with('/')) first.remove_suffix(1);
  return concat(first == "-" ? "standard input" : file_name(std::string(first)),
                arguments.size() == 1 ? "" : concat(" and ", arguments.size() - 1, " more"));
}

void protect_inputs(const std::vector<std::string>& files, const std::string& output) {
  for (const std::string& path : files) {
    const std::string input = path == "-" ? "/dev/stdin" : path;
    if (is_regular_file(input) && is_same_file(input, output == "-" ? "/dev/stdout" : output))
      throw Error(concat("the output ", output, " is also an input"), "Choose another name.");
  }
}

Trace load_files(const std::vector<std::string>& files, ProgressBar& bar, double share) {
  BoundedBuilder builder;
  double done = 0;
  for (const std::string& path : files) {
    Input input(path, bar.step("reading " + path, share * share_at(done, files),
                               share * share_at(done + 1, files)));
    import_trace(input, builder);
    ++done;
  }
  bar.step("sorting", share, share);
  return std::move(builder).finish();
}

Trace load_trace(const std::vector<std::string>& arguments) {
  const std::vector<std::string> files = trace_files(arguments);
  ProgressBar bar;
  return load_files(files, bar, 0.9);
}

Report load_report(const std::vector<std::string>& arguments, const Selection& selection,
                   Depth depth) {
  std::vector<std::string> unfinished;
  Report report = report_on(trace_files(arguments, &unfinished), selection, depth);
  if (!unfinished.empty()) {
    report.complete = false;
    report.warnings.push_back(
        {"unfinished-trace",
         concat("Left out ", count_of(unfinished.size(), "trace"), " with no events, such as ",
                unfinished.front(), ". A rank that died leaves such a file.")});
  }
  return report;
}

}  // namespace warptrace
