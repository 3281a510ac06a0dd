#include "loader/loader.h"

#include <algorithm>
#include <utility>

#include "analysis/report_merger.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "formats/import.h"
#include "trace/batch_builder.h"
#include "trace/clock_alignment.h"
#include "trace/trace_builder.h"

namespace warptrace {
namespace {

// The share of the job at which file `index` starts.
double share_at(std::size_t index, const TraceFiles& files, double part_of_it = 0) {
  return (static_cast<double>(index) + part_of_it) / static_cast<double>(files.paths.size());
}

void require_rereadable(const TraceFiles& files) {
  if (!files.has_pipe()) return;
  throw Error("this reads each of several files twice, which a pipe does not allow",
              "Save it to a file first.");
}

std::unique_ptr<PieceReader> open_recording(const std::string& path, const MemoryLimit& limit) {
  if (path == "-" || !is_regular_file(path)) return nullptr;
  Input input(path, {});
  return is_plain_recording(input) ? std::make_unique<PieceReader>(path, limit) : nullptr;
}

// Indexing a small one would take longer than reading it.
bool may_be_large(const std::string& path, const MemoryLimit& limit, bool has_window) {
  constexpr std::uint64_t kUsualGrowth = 32;  // from a file's bytes to its events'
  return path != "-" && is_regular_file(path) &&
         (has_window || File(path, File::Mode::kRead).size() * kUsualGrowth > limit.for_events());
}

Warning unfinished_warning(const TraceFiles& files) {
  return {"unfinished-trace", concat("Left out ", count_of(files.unfinished.size(), "trace"),
                                     " with no events, such as ", files.unfinished.front(),
                                     ". A rank that died leaves such a file.")};
}

Report with_unfinished(Report report, const TraceFiles& files) {
  if (files.unfinished.empty()) return report;
  report.complete = false;
  report.warnings.push_back(unfinished_warning(files));
  return report;
}

// As a source without a last batch, which is what those ranks are.
void add_unfinished(const TraceFiles& files, BatchSink& sink) {
  if (files.unfinished.empty()) return;
  const Warning warning = unfinished_warning(files);
  BatchBuilder missing(new_source_id());
  missing.add_notice(warning.id, warning.message);
  sink.add(missing.rows());
}

Selection earlier_by(Selection selection, Time delay) {
  if (selection.from != -kForever) selection.from = shifted(selection.from, -delay);
  if (selection.to != kForever) selection.to = shifted(selection.to, -delay);
  return selection;
}

void separate_devices(Trace& trace, const std::vector<std::string>& file_of_process) {
  std::vector<Device> devices;
  std::vector<Stream> streams(trace.streams.begin(), trace.streams.end());
  std::map<std::pair<std::int32_t, std::string_view>, std::int32_t> numbers;
  for (Stream& stream : streams) {
    const auto [entry, is_new] =
        numbers.try_emplace({stream.device, file_of_process[stream.process]}, numbers.size());
    if (is_new) devices.push_back(trace.devices[static_cast<Index>(stream.device)]);
    stream.device = entry->second;
  }
  trace.devices = SharedRows<Device>(std::move(devices));
  trace.streams = SharedRows<Stream>(std::move(streams));
}

// The device that a file's finding means, in a trace where that file's processes are those from
// `first` up to `end`.
Index find_device(const Trace& trace, Index first, Index end, const Evidence& evidence) {
  const auto* stream = std::ranges::find_if(trace.streams, [&](const Stream& candidate) {
    if (candidate.process < first || candidate.process >= end) return false;
    const DeviceProperties& gpu = trace.devices[static_cast<Index>(candidate.device)].properties;
    const std::int32_t rank = trace.processes[candidate.process].identity.rank;
    if (!evidence.gpu_uuid.empty()) return trace.text(gpu.uuid) == evidence.gpu_uuid;
    return gpu.ordinal == evidence.gpu && evidence.rank.value_or(rank) == rank;
  });
  return stream == trace.streams.end() ? kNone : static_cast<Index>(stream->device);
}

}  // namespace

Progress Loader::step(std::string label, double from, double to) const {
  return settings_.start_step ? settings_.start_step(std::move(label), from, to) : Progress();
}

void Loader::read_into(BoundedBuilder& builder, const TraceFiles& files, std::size_t index,
                       Progress progress) const try {
  Input input(files.paths[index], std::move(progress), files.fields);
  import_trace(input, builder);
} catch (const BoundedBuilder::Full&) {
  settings_.limit.refuse(files.paths[index] == "-" ? "standard input" : files.paths[index]);
}

std::unique_ptr<const TraceView> Loader::view_of_one(const TraceFiles& files, std::size_t index,
                                                     const Selection& selection,
                                                     const Progress& progress) const {
  const std::string& path = files.paths[index];
  const MemoryLimit& limit = settings_.limit;
  const Interval window{selection.from, selection.to};
  if (const auto reader =
          may_be_large(path, limit, window != kAllTime) ? open_recording(path, limit) : nullptr) {
    const std::uint64_t whole = reader->recording().bytes_in(kAllTime);
    const bool whole_fits = whole <= limit.for_events();
    constexpr std::uint64_t kQuicklyRead = 4 << 20;
    if (!whole_fits || (whole > kQuicklyRead && reader->recording().bytes_in(window) < whole / 2))
      try {
        std::optional<Trace> part = reader->read(window);
        if (!part) limit.refuse(path);
        return std::make_unique<const TraceView>(*std::move(part), selection);
      } catch (const UnknownRange&) {
        if (!whole_fits) throw;  // or else it may lie outside the window, which is no error
      }
  }
  BoundedBuilder builder(limit.for_events());
  read_into(builder, files, index, progress);
  return std::make_unique<const TraceView>(std::move(builder).finish(), selection);
}

Trace Loader::read_all(const TraceFiles& files, std::vector<Index>& first_processes) const {
  BoundedBuilder builder(settings_.limit.for_events());
  first_processes = {0};
  for (std::size_t index = 0; index < files.paths.size(); ++index) {
    read_into(
        builder, files, index,
        step("reading " + files.paths[index], share_at(index, files), share_at(index + 1, files)));
    first_processes.push_back(static_cast<Index>(builder.process_count()));
  }
  try {
    add_unfinished(files, builder);
  } catch (const BoundedBuilder::Full&) {
    settings_.limit.refuse(files.paths.back());
  }
  step("sorting", 1, 1);
  return std::move(builder).finish();
}

Trace Loader::trace(const TraceFiles& files) const {
  std::vector<Index> first_processes;
  return read_all(files, first_processes);
}

std::unique_ptr<const TraceView> Loader::view(const TraceFiles& files,
                                              const Selection& selection) const {
  // Each of several files has an origin of its own, from which a window would count.
  if (files.paths.size() == 1 && files.unfinished.empty())
    return view_of_one(files, 0, selection, step("reading " + files.paths[0], 0, 1));
  return std::make_unique<const TraceView>(trace(files), selection);
}

std::unique_ptr<PieceReader> Loader::open_in_pieces(const TraceFiles& files) const {
  return files.paths.size() == 1 ? open_recording(files.paths[0], settings_.limit) : nullptr;
}

ReportDraft Loader::draft_of_one(const TraceFiles& files, std::size_t index,
                                 const Selection& selection, Depth depth) const {
  constexpr double kReadingShare = 0.7;
  const std::string& path = files.paths[index];
  try {
    const double read = share_at(index, files, kReadingShare);
    const auto view =
        view_of_one(files, index, selection, step("reading " + path, share_at(index, files), read));
    step("analysing " + path, read, read);
    return draft_report(*view, depth);
  } catch (const OverMemoryLimit&) {
    const std::unique_ptr<PieceReader> reader = open_recording(path, settings_.limit);
    if (!reader) throw;
    return reader->draft(selection, depth,
                         step("analysing " + path + " in pieces", share_at(index, files),
                              share_at(index + 1, files)));
  }
}

void Loader::stream(const TraceFiles& files, BatchSink& sink) const {
  for (std::size_t index = 0; index < files.paths.size(); ++index) {
    const std::string& path = files.paths[index];
    Input input(path, step("reading " + path, share_at(index, files), share_at(index + 1, files)),
                files.fields);
    import_trace(input, sink);
  }
  add_unfinished(files, sink);
}

// How long after the earliest file each one began. A selection's times count from that one.
std::vector<Time> Loader::delays_of(const TraceFiles& files, const Selection& selection) const {
  std::vector<Time> delays(files.paths.size());
  if (delays.size() == 1 || Interval{selection.from, selection.to} == kAllTime) return delays;
  require_rereadable(files);
  std::vector<std::optional<Time>> starts;
  Time earliest = kForever;
  for (std::size_t index = 0; index < delays.size(); ++index) {
    starts.push_back(wall_start(
        view_of_one(files, index, {0, 1}, step("lining up " + files.paths[index], 0, 0))->trace()));
    earliest = std::min(earliest, starts.back().value_or(kForever));
  }
  std::ranges::transform(starts, delays.begin(), [earliest](std::optional<Time> start) {
    return start.value_or(earliest) - earliest;
  });
  return delays;
}

Report Loader::merge_reports(const TraceFiles& files, const Selection& selection, Depth depth,
                             std::vector<std::string>& distinct) const {
  if (files.paths.size() == 1) return conclude(draft_of_one(files, 0, selection, depth));
  const std::vector<Time> delays = delays_of(files, selection);
  ReportMerger merger(selection, settings_.limit.bytes);
  for (std::size_t index = 0; index < files.paths.size(); ++index) {
    const std::string& path = files.paths[index];
    try {
      if (!merger.add(path,
                      draft_of_one(files, index, earlier_by(selection, delays[index]), depth)))
        continue;
    } catch (const UnknownRange& error) {
      merger.add_without_range(path, error);
    }
    distinct.push_back(path);
  }
  return std::move(merger).finish();
}

Report Loader::report(const TraceFiles& files, const Selection& selection, Depth depth) const {
  std::vector<std::string> distinct;
  return with_unfinished(merge_reports(files, selection, depth, distinct), files);
}

LoadedRun Loader::view_with_report(const TraceFiles& files, const Selection& selection, Depth depth,
                                   SharedGpus shared) const {
  if (files.paths.size() == 1) return {view(files, selection), std::nullopt};
  require_rereadable(files);
  TraceFiles distinct = files;
  distinct.paths.clear();
  Report report = with_unfinished(merge_reports(files, selection, depth, distinct.paths), files);

  std::vector<Index> first_processes;
  Trace trace = read_all(distinct, first_processes);
  add_notices(trace, warnings_of_left_out_files(report));
  std::vector<std::string> file_of_process;
  for (std::size_t file = 0; file < distinct.paths.size(); ++file)
    file_of_process.resize(first_processes[file + 1], distinct.paths[file]);
  file_of_process.resize(trace.processes.size());
  if (shared == SharedGpus::kOnceForEachFile) separate_devices(trace, file_of_process);
  for (Finding& finding : report.findings) {
    const auto file = static_cast<std::size_t>(
        std::ranges::find(distinct.paths, finding.evidence.file) - distinct.paths.begin());
    finding.evidence.device =
        find_device(trace, first_processes[file], first_processes[file + 1], finding.evidence);
  }
  return {std::make_unique<const TraceView>(std::move(trace), selection), std::move(report),
          std::move(file_of_process)};
}

std::vector<Warning> Loader::remove_repeats(TraceFiles& files) const {
  if (files.paths.size() < 2 || files.has_pipe()) return {};
  ReportMerger merger({});
  for (std::size_t index = 0; index < files.paths.size(); ++index) {
    Report devices_only;
    try {
      devices_only.devices =
          summarize_devices(view_of_one(files, index, {},
                                        step("comparing " + files.paths[index],
                                             share_at(index, files), share_at(index + 1, files)))
                                ->trace());
    } catch (const OverMemoryLimit&) {
      devices_only.complete = false;  // too large to compare, and kept
    }
    merger.add(files.paths[index], {std::move(devices_only)});
  }
  Report merged = std::move(merger).finish();
  files.paths = std::move(merged.files);
  return warnings_of_left_out_files(merged);
}

}  // namespace warptrace
