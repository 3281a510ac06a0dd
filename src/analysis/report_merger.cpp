#include "analysis/report_merger.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "base/units.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

void combine(KernelTotal& sum, const KernelTotal& more) {
  const std::size_t first_bin = duration_bin(std::min(sum.shortest, more.shortest));
  sum.histogram.insert(sum.histogram.begin(), duration_bin(sum.shortest) - first_bin, 0);
  sum.histogram.resize(duration_bin(std::max(sum.longest, more.longest)) - first_bin + 1);
  std::size_t bin = duration_bin(more.shortest) - first_bin;
  for (const std::uint64_t count : more.histogram) sum.histogram[bin++] += count;
  sum.count += more.count;
  accumulate(sum.total, more.total);
  sum.shortest = std::min(sum.shortest, more.shortest);
  sum.longest = std::max(sum.longest, more.longest);
  sum.has_percentiles = false;
  if (!more.critical) sum.critical.reset();
  if (sum.critical && more.critical) accumulate(*sum.critical, *more.critical);
}

void combine(CopyTotal& sum, const CopyTotal& more) {
  sum.count += more.count;
  accumulate(sum.bytes, more.bytes);
  accumulate(sum.total, more.total);
}

void combine(CallTotal& sum, const CallTotal& more) {
  sum.count += more.count;
  sum.failed += more.failed;
  accumulate(sum.total, more.total);
  sum.longest = std::max(sum.longest, more.longest);
}

void combine(RangeTotal& sum, const RangeTotal& more) {
  sum.count += more.count;
  sum.open += more.open;
  sum.processes += more.processes;
  sum.kernels += more.kernels;
  accumulate(sum.host_time, more.host_time);
  if (!more.gpu_time) sum.gpu_time.reset();
  if (sum.gpu_time && more.gpu_time) accumulate(*sum.gpu_time, *more.gpu_time);
}

template <class Key, class Row>
Row& add_row(std::map<Key, Row>& sums, const Key& key, const Row& row) {
  const auto [entry, is_new] = sums.try_emplace(key, row);
  if (!is_new) combine(entry->second, row);
  return entry->second;
}

template <class Key, class Row, class Weight>
std::vector<Row> heaviest_first(std::map<Key, Row>& sums, const Weight& weight) {
  std::vector<Row> rows;
  for (auto& [key, row] : sums) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater{}, weight);
  return rows;
}

}  // namespace

void ReportMerger::add(const std::string& file, Report report, std::optional<Time> wall_start) {
  if (is_repeat(file, report)) return;
  for (Finding& finding : report.findings) add_finding(file, std::move(finding), wall_start);
  ++file_count_;
  merged_.files.push_back(file);
  merged_.complete &= report.complete;
  merged_.has_causes |= report.has_causes;
  if (std::optional<CriticalPath>& longest = merged_.critical_path;
      report.critical_path && (!longest || report.critical_path->length > longest->length))
    longest = std::move(report.critical_path);
  for (const Warning& warning : report.warnings) add_warning(file, warning);
  if (wall_start) {
    first_start_ = std::min(first_start_.value_or(*wall_start), *wall_start);
    last_start_ = std::max(last_start_.value_or(*wall_start), *wall_start);
  } else {
    ++files_without_clock_;
  }
  merged_.processes.insert(merged_.processes.end(), report.processes.begin(),
                           report.processes.end());
  for (DeviceSummary& device : report.devices) {
    device.span = {shifted(device.span.start, -report.origin),
                   shifted(device.span.end, -report.origin)};
    device.file = file;
    merged_.devices.push_back(std::move(device));
    start_by_device_.push_back(wall_start);
  }
  for (Telemetry& gpu : report.telemetry) {
    gpu.file = file;
    merged_.telemetry.push_back(std::move(gpu));
  }
  for (const KernelTotal& kernel : report.kernels) {
    KernelTotal& sum = add_row(kernels_, kernel.symbol, kernel);
    if (Time& most = time_of_shape_[kernel.symbol]; kernel.total > most) {
      most = kernel.total;
      sum.shape = kernel.shape;
    }
  }
  for (const CopyTotal& row : report.copies)
    add_row(copies_, {row.direction, row.host_memory}, row);
  for (const CallTotal& row : report.calls) add_row(calls_, row.name, row);
  for (const RangeTotal& row : report.ranges) add_row(ranges_, row.name, row);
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
      {"repeated-trace",
       concat("It holds the same events as ", original,
              is_whole ? ", and is left out."
                       : " among others, which are counted twice. Name the files one by one.")});
  return is_whole;
}

// One finding for each cause: that of the file where it costs most.
void ReportMerger::add_finding(const std::string& file, Finding finding,
                               std::optional<Time> wall_start) {
  if (finding.id == "straggler") return;  // judged again with all ranks
  finding.message = concat(file, ": ", finding.message);
  std::vector<Finding>& findings = merged_.findings;
  const auto known = std::ranges::find(findings, finding.id, &Finding::id);
  if (known == findings.end()) {
    findings.push_back(std::move(finding));
    start_by_finding_.push_back(wall_start);
  } else if (finding.saving > known->saving) {
    *known = std::move(finding);
    start_by_finding_[static_cast<std::size_t>(known - findings.begin())] = wall_start;
  }
}

void ReportMerger::add_without_range(const std::string& file, const UnknownRange& error) {
  if (!unknown_range_) unknown_range_ = error;
  add_warning(file, {"no-such-range", "It has no range of that name, and is left out."});
}

// 128 ranks with the same trouble get a few warnings, not 128.
void ReportMerger::add_warning(const std::string& file, const Warning& warning) {
  constexpr std::ptrdiff_t kMostWordings = 3;
  auto found = std::ranges::find(warnings_, warning.message,
                                 [](const Occurrences& known) { return known.warning.message; });
  const auto has_id = [&](const Occurrences& known) { return known.warning.id == warning.id; };
  if (found == warnings_.end() && std::ranges::count_if(warnings_, has_id) >= kMostWordings) {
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
  const auto line_up = [this](Interval& span, std::optional<Time> start) {
    const Time delay = start && first_start_ ? *start - *first_start_ : 0;
    span = {shifted(span.start, delay), shifted(span.end, delay)};
  };
  for (std::size_t index = 0; index < merged_.devices.size(); ++index)
    line_up(merged_.devices[index].span, start_by_device_[index]);
  for (std::size_t index = 0; index < merged_.findings.size(); ++index)
    line_up(merged_.findings[index].look_at, start_by_finding_[index]);
  std::ranges::stable_sort(merged_.devices, {}, [](const DeviceSummary& device) {
    return std::tie(device.rank, device.host, device.properties.ordinal);
  });
  if (merged_.has_causes) add_straggler(merged_.devices, 0, merged_.findings);
  merged_.kernels = heaviest_first(kernels_, &KernelTotal::total);
  merged_.copies = heaviest_first(copies_, &CopyTotal::total);
  merged_.calls = heaviest_first(calls_, &CallTotal::total);
  merged_.ranges = heaviest_first(
      ranges_, [](const RangeTotal& row) { return std::pair(row.gpu_time, row.host_time); });
  return std::move(merged_);
}

}  // namespace warptrace
