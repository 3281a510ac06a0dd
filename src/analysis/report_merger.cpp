#include "analysis/report_merger.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "base/units.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

constexpr const char* kRepeatedTrace = "repeated-trace";
constexpr const char* kNoSuchRange = "no-such-range";

void move_by(Interval& span, Time shift) {
  span = {shifted(span.start, shift), shifted(span.end, shift)};
}

void move_by(StepTimes& times, Time shift) { times.shift(shift); }

void move_by(RankOutline& outline, Time shift) {
  outline.for_each_time([shift](Time& time) { time = shifted(time, shift); });
}

}  // namespace

bool ReportMerger::add(const std::string& file, ReportDraft draft) {
  Report& report = draft.report;
  Findings& findings = draft.findings;
  const std::optional<Time> wall_start = report.wall_start;
  if (is_repeat(file, report)) return false;
  // A file without work, such as a log, has no say in whether the job has steps.
  if (!draft.has_steps()) report.in_steps.reset();
  all_have_steps_ &= report.in_steps || report.devices.empty();

  WorkInSteps in_steps = std::move(report.in_steps).value_or(WorkInSteps());
  for (std::vector<DeviceSummary>* devices :
       {&report.devices, &findings.rank_devices, &in_steps.devices}) {
    for (DeviceSummary& device : *devices) {
      move_by(device.span, -report.origin);
      device.file = file;
    }
  }
  for (Finding& finding : findings.list) finding.evidence.file = file;
  for (RankOutline& outline : findings.outlines.list()) {
    move_by(outline, -report.origin);
    outline.clock_origin -= report.origin;
    outline.origin.file = file;
    for (Finding& finding : outline.findings) finding.evidence.file = file;
  }
  for (RankStanding& standing : draft.standings)
    standings_.emplace_back(std::move(standing)).file = file;
  if (findings.loop) {
    findings.loop->steps.file = file;
    if (report.critical_path) path_in_steps_by_file_[file] = report.critical_path->parts_in_steps;
    for (Finding& finding : findings.loop->start_up.findings) finding.evidence.file = file;
  }
  findings_.add(std::move(findings));
  if (report.failure &&
      (!merged_.failure || is_nearer_the_cause(*report.failure, *merged_.failure))) {
    merged_.failure = std::move(report.failure);
    merged_.failure->message.insert(0, file + ": ");
    merged_.failure->file = file;
  }
  start_by_file_[file] = wall_start;
  ++file_count_;
  merged_.files.push_back(file);
  merged_.complete &= report.complete;
  merged_.pieces = std::max(merged_.pieces, report.pieces);
  merged_.has_causes |= report.has_causes;
  merged_.omits_work |= report.omits_work;
  if (std::optional<CriticalPath>& longest = merged_.critical_path;
      report.critical_path && (!longest || report.critical_path->length > longest->length))
    longest = std::move(report.critical_path);
  for (const Warning& warning : report.warnings) add_warning(file, warning);
  if (wall_start) {
    add_start(*wall_start);
  } else {
    ++files_without_clock_;
  }
  merged_.processes.insert(merged_.processes.end(), report.processes.begin(),
                           report.processes.end());
  std::ranges::move(report.devices, std::back_inserter(merged_.devices));
  merged_.memory.add(std::move(report.memory), file);
  for (Telemetry& gpu : report.telemetry) {
    gpu.file = file;
    merged_.telemetry.push_back(std::move(gpu));
  }
  totals_.add(report);
  totals_in_steps_.add(in_steps);
  std::ranges::move(in_steps.devices, std::back_inserter(in_steps_.devices));
  in_steps_.device_steps += in_steps.device_steps;
  return true;
}

void ReportMerger::add_start(Time wall_start) {
  first_start_ = std::min(first_start_.value_or(wall_start), wall_start);
  last_start_ = std::max(last_start_.value_or(wall_start), wall_start);
}

// A trace and its export often lie in one folder. No two runs agree to the nanosecond.
bool ReportMerger::is_repeat(const std::string& file, const Report& report) {
  std::size_t repeats = 0;
  std::string original;
  for (const DeviceSummary& device : report.devices) {
    const auto [entry, is_new] = file_by_fingerprint_.emplace(
        concat(device.host, " ", device.uuid, " ", device.rank.value_or(kUnknown), " ",
               device.properties.ordinal, " ", device.kernels, " ", device.kernel_sum, " ",
               device.busy, " ", duration(device.span)),
        file);
    if (is_new || entry->second == file) continue;
    ++repeats;
    original = entry->second;
  }
  if (repeats == 0) return false;
  const bool is_whole = repeats == report.devices.size();
  add_warning(
      file,
      {kRepeatedTrace,
       concat("It holds the same events as ", original,
              is_whole ? ", and is left out."
                       : " among others, which are counted twice. Name the files one by one.")});
  return is_whole;
}

void ReportMerger::add_without_range(const std::string& file, const UnknownRange& error) {
  if (error.wall_start) add_start(*error.wall_start);
  if (!unknown_range_) unknown_range_ = error;
  add_warning(file, {kNoSuchRange, "It has no range of that name, and is left out."});
}

// 128 ranks with the same trouble get a few warnings, not 128.
void ReportMerger::add_warning(const std::string& file, const Warning& warning) {
  constexpr std::ptrdiff_t kMaxWordings = 3;
  auto found = std::ranges::find(warnings_, warning.message,
                                 [](const Occurrences& known) { return known.warning.message; });
  const auto has_id = [&](const Occurrences& known) { return known.warning.id == warning.id; };
  if (found == warnings_.end() && std::ranges::count_if(warnings_, has_id) >= kMaxWordings) {
    found = std::ranges::find_if(warnings_, has_id);
  }
  if (found == warnings_.end()) found = warnings_.insert(found, {file, warning});
  ++found->files;
}

void ReportMerger::list_warnings() {
  for (const auto& [file, warning, files] : warnings_) {
    const std::string others =
        files == 1 ? "" : concat(" (and likewise ", count_of(files - 1, "other file"), ")");
    merged_.warnings.push_back({warning.id, concat(file, others, ": ", warning.message)});
  }
}

void ReportMerger::check_clocks() {
  if (file_count_ < 2) return;
  if (files_without_clock_ > 0) {
    merged_.warnings.push_back(
        {"no-wall-clock",
         concat("In ", count_of(files_without_clock_, "file"),
                " nothing says when the capture began, so it is shown as if with "
                "the earliest. Do not compare start times; durations are exact.")});
  }
  if (!first_start_ || !last_start_ || file_count_ - files_without_clock_ < 2) return;
  std::set<std::string> hosts;
  for (const ProcessSummary& process : merged_.processes) hosts.insert(process.host);
  if (hosts.size() <= 1 && !hosts.contains("")) return;
  merged_.warnings.push_back(
      {"clocks", concat("Files of ", hosts.contains("") ? "unnamed" : format_count(hosts.size()),
                        " hosts are lined up by wall clock, by which they began within ",
                        format_duration(*last_start_ - *first_start_), ". ", kWallClockCaveat)});
}

Report ReportMerger::finish() && {
  if (file_count_ == 0 && unknown_range_) throw UnknownRange(*unknown_range_);
  list_warnings();
  check_clocks();
  const auto line_up = [this](auto& times, const std::string& file) {
    const std::optional<Time> start = start_by_file_.at(file);
    move_by(times, start && first_start_ ? *start - *first_start_ : 0);
  };
  for (DeviceSummary& device : findings_.rank_devices) line_up(device.span, device.file);
  for (Finding& finding : findings_.list) line_up(finding.evidence.worst, finding.evidence.file);
  for (RankOutline& outline : findings_.outlines.list()) {
    line_up(outline, outline.origin.file);
    line_up(outline.origin.worst, outline.origin.file);
    for (Finding& finding : outline.findings) line_up(finding.evidence.worst, outline.origin.file);
  }
  if (std::optional<LoopSummary>& loop = findings_.loop) {
    line_up(loop->steps.span, loop->steps.file);
    line_up(loop->times, loop->steps.file);
    if (merged_.critical_path)
      merged_.critical_path->parts_in_steps = path_in_steps_by_file_[loop->steps.file];
    for (Finding& finding : loop->start_up.findings)
      line_up(finding.evidence.worst, loop->steps.file);
  }
  const auto complete = [&](WorkSummary& work, TotalSums& totals) {
    for (DeviceSummary& device : work.devices) line_up(device.span, device.file);
    std::ranges::stable_sort(work.devices, {}, [](const DeviceSummary& device) {
      return std::tie(device.rank, device.host, device.properties.ordinal);
    });
    totals.move_to(work);
  };
  complete(merged_, totals_);
  if (all_have_steps_) complete(merged_.in_steps.emplace(std::move(in_steps_)), totals_in_steps_);
  Report report = conclude({std::move(merged_), std::move(findings_), std::move(standings_)});
  if (std::optional<RunFailure>& failure = report.failure; failure && failure->span)
    line_up(*failure->span, failure->file);
  return report;
}

std::vector<Warning> warnings_of_left_out_files(const Report& merged) {
  std::vector<Warning> warnings = merged.warnings;
  std::erase_if(warnings, [](const Warning& warning) {
    return warning.id != kRepeatedTrace && warning.id != kNoSuchRange;
  });
  return warnings;
}

}  // namespace warptrace
