#include "analysis/pieces/piece_merger.h"

#include <algorithm>
#include <functional>

namespace warptrace {
namespace {

void add_parts(auto& sums, const auto& more) {
  std::ranges::transform(sums, more, sums.begin(), std::plus{});
}

// From where the recording begins, if it is the first, to its last work if it is the last.
Interval time_of(const Piece& piece) {
  const Trace& trace = piece.view->trace();
  const Interval own = overlap(piece.own, piece.view->scope().window());
  const Time start = std::max(own.start, trace.origin);
  return {start, std::max(start, own.end == kForever ? piece.last_start : own.end)};
}

}  // namespace

void PieceMerger::add(const Piece& piece) {
  ++pieces_;
  notice_holes(piece);
  if (!piece.view) return;
  ReportDraft draft = draft_report_on_part(*piece.view, depth_, piece.own);
  Report& report = draft.report;
  totals_.add(report);
  for (const RangeTotal& range : report.ranges) {
    if (range.processes < 2) continue;
    std::uint64_t& most = processes_of_range_[range.name];
    most = std::max(most, range.processes);
  }
  devices_.add(report.devices);
  rank_devices_.add(draft.findings.rank_devices);
  for (RankOutline& outline : draft.findings.outlines.list()) outlines_.append(std::move(outline));
  standings_ = std::move(draft.standings);
  samples_.add(piece.view->trace(), overlap(piece.own, piece.view->scope().window()));
  add_steps(draft, piece);
  add_the_rest(report);
  if (piece.is_last() || (report.failure && report.failure->id == kGpuFault))
    merged_.failure = merged_.failure ? merged_.failure : std::move(report.failure);
}

// Each piece sees only the holes within itself.
void PieceMerger::notice_holes(const Piece& piece) {
  const std::span<const Operation> selected =
      piece.view ? starting_in(piece.view->trace().operations, piece.own)
                 : std::span<const Operation>();
  if (selection_.range.empty() || piece.first_start > piece.last_start) return;
  if (!selected.empty()) {
    merged_.omits_work |=
        has_work_ && (has_left_out_work_since_ || selected.front().start > piece.first_start);
    has_work_ = true;
  }
  has_left_out_work_since_ = selected.empty() || selected.back().start < piece.last_start;
}

void PieceMerger::add_steps(const ReportDraft& draft, const Piece& piece) {
  constexpr std::size_t kMaxLoops = 8;
  const TraceView& view = *piece.view;
  const Interval time = time_of(piece);
  const bool has_steps = draft.findings.loop && draft.report.in_steps;
  auto loop = std::ranges::find_if(loops_, [&](const LoopSums& one) { return one.takes(draft); });
  if (has_steps && loop == loops_.end() && loops_.size() < kMaxLoops) {
    StartUp earlier = so_far_;
    if (earlier.length > 0) {
      const StartUp own =
          split_start_up(view, {time.start, std::max(time.start, view.steps().time().start)});
      earlier.length += own.length;
      add_parts(earlier.parts, own.parts);
    }
    loop = loops_.emplace(loop, draft, std::move(earlier));
  }
  add_memory(draft.report.memory, loop == loops_.end() ? 0 : loop->count());
  if (has_steps && loop != loops_.end()) loop->add(draft, view);
  for (const DeviceSummary& device : draft.report.devices)
    (has_steps ? operations_in_loops_ : operations_without_steps_) +=
        device.kernels + device.whole_graphs;
  if (!has_steps) {
    const Time origin = view.trace().origin;
    without_steps_.add(draft.findings, {time.start - origin, time.end - origin}, 0);
  }
  if (!draft.report.has_causes || view.trace().traced.start != -kForever) return;
  const StartUp own = split_start_up(view, time);
  so_far_.length += own.length;
  add_parts(so_far_.parts, own.parts);
}

// The peak is the highest piece's, and the end and the growth are the last one's.
void PieceMerger::add_memory(const MemorySummary& memory, std::uint64_t steps_before) {
  std::vector<GpuMemory>& known = merged_.memory.gpus;
  merged_.memory.peak_pinned = std::max(merged_.memory.peak_pinned, memory.peak_pinned);
  for (const GpuMemory& gpu : memory.gpus) {
    auto sum = std::ranges::find(known, gpu.device, &GpuMemory::device);
    if (sum == known.end()) sum = known.insert(sum, gpu);
    const GpuMemory earlier = *sum;
    if (gpu.peak.live > earlier.peak.live) *sum = gpu;
    sum->most_allocated = std::max(earlier.most_allocated, gpu.most_allocated);
    sum->end = gpu.end;
    const GpuMemory& measured = gpu.growth_per_step ? gpu : earlier;
    sum->growth_per_step = measured.growth_per_step;
    sum->room = measured.room;
    sum->full_at_step = measured.full_at_step;
    if (gpu.full_at_step) sum->full_at_step = *gpu.full_at_step + steps_before;
  }
}

void PieceMerger::add_the_rest(Report& report) {
  merged_.origin = report.origin;
  merged_.wall_start = report.wall_start;
  merged_.run = std::move(report.run);
  merged_.processes = std::move(report.processes);
  merged_.snapshot = std::move(report.snapshot);
  merged_.complete &= report.complete;
  merged_.has_causes |= report.has_causes;
  merged_.omits_work |= report.omits_work;
  // Those about the whole file come with each piece, and the last knows most.
  std::erase_if(merged_.warnings, [&](const Warning& known) {
    return std::ranges::count(report.warnings, known.id, &Warning::id) > 0;
  });
  std::ranges::move(report.warnings, std::back_inserter(merged_.warnings));
  if (!report.critical_path) return;
  CriticalPath& path =
      merged_.critical_path ? *merged_.critical_path : merged_.critical_path.emplace();
  accumulate(path.length, report.critical_path->length);
  add_parts(path.parts, report.critical_path->parts);
}

ReportDraft PieceMerger::finish() && {
  merged_.selection = selection_;
  merged_.pieces = pieces_;
  merged_.devices = devices_.over_all_time();
  merged_.telemetry = samples_.result(sampled_devices_at_work(merged_));
  totals_.move_to(merged_);
  Findings findings;
  if (merged_.omits_work) {
    merged_.has_causes = false;
    merged_.critical_path.reset();
    for (DeviceSummary& device : merged_.devices) {
      device.idle = {};
      device.idle[static_cast<std::size_t>(IdleCause::kUnexplained)] = device.idle_time();
    }
  } else {
    const Time run = length_of_run(merged_);
    const auto longest = std::ranges::max_element(loops_, {}, &LoopSums::length);
    // A loop that a few pieces happen to hold says little about a run of other work.
    const bool has_loop =
        longest != loops_.end() &&
        (operations_in_loops_ >= operations_without_steps_ / 4 || !selection_.step.empty());
    findings = has_loop ? longest->finish(merged_) : without_steps_.result(run, 0);
    findings.rank_devices = rank_devices_.over_all_time();
    findings.outlines = std::move(outlines_);
  }
  const auto count_processes = [this](WorkSummary& work) {
    for (RangeTotal& range : work.ranges) {
      const auto most = processes_of_range_.find(range.name);
      range.processes = most == processes_of_range_.end() ? std::min<std::uint64_t>(range.count, 1)
                                                          : most->second;
    }
  };
  count_processes(merged_);
  if (merged_.in_steps) count_processes(*merged_.in_steps);
  return {std::move(merged_), std::move(findings), std::move(standings_)};
}

}  // namespace warptrace
