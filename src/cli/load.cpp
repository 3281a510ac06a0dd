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
#include "trace/batch_builder.h"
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

bool is_trace_file(const std::string& path) {
  Input input(path, {});
  return holds_trace(input);
}

bool is_log_file(const std::string& path) {
  Input input(path, {});
  return is_smi_log(input);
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
                                   std::vector<std::string>& unfinished) {
  std::vector<std::string> traces;
  std::vector<std::string> logs;
  std::vector<std::string> others;
  for (const std::string& name : read_directory(folder)) {
    const std::string path = concat(folder, folder.ends_with('/') ? "" : "/", name);
    if (name.starts_with('.') || !is_regular_file(path)) continue;
    // nsys leaves its export beside the report, and both hold the same events.
    if (name.ends_with(".nsys-rep") && path_exists(path.substr(0, path.rfind('.')) + ".sqlite"))
      continue;
    if (is_log_file(path)) {
      logs.push_back(path);
    } else if (is_trace_file(path)) {
      traces.push_back(path);
    } else {
      (is_unfinished_trace(path) ? unfinished : others).push_back(name);
    }
  }
  // A job's own output often quotes nvidia-smi.
  if (traces.empty()) traces.swap(logs);
  for (const std::string& path : logs) others.emplace_back(file_name(path));
  if (traces.empty()) throw NotATrace(concat("the folder ", folder, " has no traces"));
  if (!others.empty()) {
    tell_user(concat("skipped ", count_of(others.size(), "file"), " in ", folder,
                     " that held no trace, such as ", others.front()));
  }
  return traces;
}

Trace load_one(const std::string& path, const std::string& fields, TimeWindow window,
               Progress progress) {
  Input input(path, std::move(progress), fields);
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

bool is_pipe(const std::string& path) {
  return path == "-" || (path_exists(path) && !is_regular_file(path));
}

void require_rereadable(const FileArguments& files) {
  if (std::ranges::none_of(files.names, is_pipe)) return;
  throw Error("this reads each of several files twice, which a pipe does not allow",
              "Save it to a file first.");
}

void check(const Selection& selection) {
  if (selection.from >= selection.to) throw Error("--from must come before --to");
}

// A range that is named must be found, even if it lies outside the window.
TimeWindow window_to_read(const Selection& selection) {
  return selection.range.empty() ? TimeWindow{selection.from, selection.to} : TimeWindow{};
}

Warning unfinished_warning(const FileArguments& files) {
  return {"unfinished-trace", concat("Left out ", count_of(files.unfinished.size(), "trace"),
                                     " with no events, such as ", files.unfinished.front(),
                                     ". A rank that died leaves such a file.")};
}

// How long after the earliest file each one began. --from and --to count from that one.
std::vector<Time> late_starts(const FileArguments& files, ProgressBar& bar) {
  require_rereadable(files);
  std::vector<std::optional<Time>> starts;
  Time earliest = kForever;
  for (const std::string& path : files.names) {
    starts.push_back(
        wall_start(load_one(path, files.fields, {0, 0}, bar.step("lining up " + path, 0, 0))));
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

Report report_on(const FileArguments& arguments, const Selection& selection, Depth depth) {
  const std::vector<std::string>& files = arguments.names;
  constexpr double kReadingShare = 0.7;
  ProgressBar bar;
  const bool needs_delays =
      files.size() > 1 && !TimeWindow{selection.from, selection.to}.is_everything();
  const std::vector<Time> delays =
      needs_delays ? late_starts(arguments, bar) : std::vector<Time>(files.size());

  ReportMerger merger(selection);
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string& path = files[index];
    const Selection own = earlier_by(selection, delays[index]);
    const double begun = share_at(static_cast<double>(index), files);
    const double read = begun + share_at(kReadingShare, files);
    Trace trace = load_one(path, arguments.fields, window_to_read(own),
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

void FileArguments::declare(Options& options, const std::string& help, int most) {
  options.text("--fields", "LIST", fields, "The columns of an nvidia-smi CSV that has no header");
  options.arguments("FILE", names, help, most);
}

void declare_selection(Options& options, Selection& selection) {
  options.time("--from", selection.from, "Leave out what comes before this time");
  options.time("--to", selection.to, "Leave out what comes after this time");
  options.text("--range", "NAME", selection.range, "Only work launched in this NVTX range");
}

FileArguments trace_files(const FileArguments& arguments) {
  FileArguments files{.fields = arguments.fields, .unfinished = arguments.unfinished};
  std::set<std::string> seen;
  for (const std::string& argument : arguments.names) {
    const bool is_folder = argument != "-" && is_directory(argument);
    for (const std::string& path :
         is_folder ? traces_in(argument, files.unfinished) : std::vector{argument}) {
      if (seen.insert(is_regular_file(path) ? real_path(path) : path).second)
        files.names.push_back(path);
    }
  }
  return files;
}

FileArguments without_repeats(FileArguments files) {
  if (files.names.size() < 2 || std::ranges::any_of(files.names, is_pipe)) return files;
  const Report report = report_on(files, {}, Depth::kFigures);
  for (const Warning& warning : report.warnings) {
    if (warning.id == "repeated-trace") tell_user("warning: " + warning.message);
  }
  files.names = report.files;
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

void import_files(const FileArguments& files, BatchSink& sink, ProgressBar& bar, double share,
                  TimeWindow window) {
  double done = 0;
  for (const std::string& path : files.names) {
    Input input(path,
                bar.step("reading " + path, share * share_at(done, files.names),
                         share * share_at(done + 1, files.names)),
                files.fields);
    import_trace(input, sink, window);
    ++done;
  }
  if (files.unfinished.empty()) return;
  // A source without a last batch, as those ranks are.
  const Warning warning = unfinished_warning(files);
  BatchBuilder missing(new_source_id());
  missing.add_notice(warning.id, warning.message);
  sink.add(missing.rows());
}

Trace load_files(const FileArguments& files, ProgressBar& bar, double share, TimeWindow window) {
  BoundedBuilder builder;
  import_files(files, builder, bar, share, window);
  bar.step("sorting", share, share);
  return std::move(builder).finish();
}

Report load_report(const FileArguments& arguments, const Selection& selection, Depth depth) {
  check(selection);
  const FileArguments files = trace_files(arguments);
  Report report = report_on(files, selection, depth);
  if (!files.unfinished.empty()) {
    report.complete = false;
    report.warnings.push_back(unfinished_warning(files));
  }
  return report;
}

TraceToDraw load_to_draw(const FileArguments& arguments, const Selection& selection, Depth depth) {
  check(selection);
  FileArguments files = trace_files(arguments);
  TraceToDraw loaded;
  const bool is_single = files.names.size() == 1;
  if (!is_single) {
    require_rereadable(files);
    files.names = loaded.report.emplace(load_report(files, selection, depth)).files;
  }
  ProgressBar bar;
  loaded.trace = load_files(files, bar, 0.9, is_single ? window_to_read(selection) : TimeWindow{});
  if (!is_single || selection.is_everything()) return loaded;

  Table<Operation> untrimmed;
  for (const Operation& operation : loaded.trace.operations) untrimmed.push_back(operation);
  loaded.report = make_report(loaded.trace, selection, depth);
  loaded.trace.operations = std::move(untrimmed);
  return loaded;
}

}  // namespace warptrace
