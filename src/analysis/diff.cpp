#include "analysis/diff.h"

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "analysis/steps/step_names.h"
#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

// From run to run, a kernel's time drifts with the clocks, and the host's with everything.
constexpr double kKernelDrift = 0.01;
constexpr double kHostDrift = 0.05;

struct Part {
  double time = 0;
  double variance = 0;
  Time rounded = 0;
};

struct Breakdown {
  Time span = 0;
  std::map<std::pair<std::string, std::string>, Part> parts;  // by kind and name
};

Time whole(double time) { return std::llround(std::clamp(time, -1e18, 1e18)); }

// Kernels are matched by their short names, which outlast a new parameter, unless a run has two
// of one short name.
class KernelLabels {
 public:
  KernelLabels(const Report& before, const Report& after) {
    for (const Report* report : {&before, &after}) {
      std::set<std::string_view> seen;
      for (const KernelTotal& kernel : report->kernels) {
        if (!seen.insert(kernel.name).second) ambiguous_.insert(kernel.name);
      }
    }
  }

  std::string of(const KernelTotal& kernel) const {
    return ambiguous_.contains(kernel.name) ? kernel.full_name() : kernel.name;
  }

 private:
  std::set<std::string_view> ambiguous_;
};

// All times are divided by `rounds`: the number of GPUs times that of iterations.
Breakdown break_down(const WorkSummary& work, std::uint64_t rounds, const KernelLabels& labels,
                     bool splits_idle) {
  const auto divisor = static_cast<double>(rounds);
  const auto scaled = [divisor](Time time) { return static_cast<double>(time) / divisor; };
  Breakdown result;
  for (const KernelTotal& kernel : work.kernels) {
    Part& part = result.parts[{"kernel", labels.of(kernel)}];
    part.time += scaled(kernel.total);
    constexpr double kDeviationsToP99 = 2.33;
    const double deviation =
        kernel.has_percentiles ? scaled(kernel.p99 - kernel.median) / kDeviationsToP99 : 0;
    part.variance += static_cast<double>(kernel.count) * deviation * deviation;
  }
  for (const DeviceSummary& device : work.devices) {
    result.parts[{"overlap", "kernels at once"}].time +=
        scaled(device.kernel_time - device.kernel_sum);
    result.parts[{"copies", "copies and other work outside kernels"}].time +=
        scaled(device.busy - device.kernel_time);
    if (!splits_idle) {
      result.parts[{"idle", "unknown"}].time += scaled(device.idle_time());
      continue;
    }
    for (std::size_t cause = 0; cause < kIdleCauseNames.size(); ++cause) {
      result.parts[{"idle", std::string(kIdleCauseNames[cause])}].time +=
          scaled(device.idle[cause]);
    }
  }

  // Rounding the running total makes the parts add up.
  double total = 0;
  for (auto& [key, part] : result.parts) {
    const Time so_far = whole(total += part.time);
    part.rounded = so_far - std::exchange(result.span, so_far);
  }
  return result;
}

struct Repeats {
  std::uint64_t count = 0;
  std::uint64_t processes = 1;
  Time gpu_time = 0;
};

// The ranges that may be iterations, and how often a process ran each.
// A framework's operator is none: calling it more often is a change in the work.
std::map<std::string, std::uint64_t> loops_in(const Report& report) {
  std::map<std::string, Repeats> by_stem;
  for (const RangeTotal& range : report.ranges) {
    const std::string stem(stem_of(range.name));
    // A profile often ends in a step that had no time to launch anything.
    if (range.gpu_time == 0 || (range.is_operator && stem != kProfilerStep)) continue;
    Repeats& repeats = by_stem[stem];
    repeats.count += range.count;
    repeats.processes = std::max(repeats.processes, range.processes);
    accumulate(repeats.gpu_time, range.gpu_time.value_or(0));
  }
  Time work = 0;
  for (const DeviceSummary& device : report.devices) accumulate(work, device.busy);
  std::map<std::string, std::uint64_t> loops;
  for (const auto& [stem, repeats] : by_stem) {
    if (repeats.count > 0 && (stem == kProfilerStep || repeats.gpu_time > work / 2))
      loops[stem] = (repeats.count + repeats.processes / 2) / repeats.processes;
  }
  return loops;
}

// The outermost loop that both have, if they went round it a different number of times.
std::optional<Iterations> find_iterations(const Report& before, const Report& after) {
  const auto depth = [](const Iterations& loop) {
    return std::pair(loop.range != kProfilerStep, loop.before + loop.after);
  };
  std::optional<Iterations> outermost;
  const auto loops_after = loops_in(after);
  for (const auto& [name, count] : loops_in(before)) {
    const auto other = loops_after.find(name);
    if (other == loops_after.end()) continue;
    const Iterations loop{name, count, other->second};
    const bool repeats = name == kProfilerStep || std::max(loop.before, loop.after) > 1;
    if (repeats && (!outermost || depth(loop) < depth(*outermost))) outermost = loop;
  }
  return outermost && outermost->before != outermost->after ? outermost : std::nullopt;
}

// `step_noise` is how far the whole may differ by chance. The parts other than kernels, whose own
// spread is not known, share it by their size.
std::vector<Change> changes_between(const Breakdown& before, const Breakdown& after,
                                    Time step_noise = 0) {
  double outside_kernels = 1;
  for (const Breakdown* side : {&before, &after}) {
    for (const auto& [key, part] : side->parts)
      outside_kernels += key.first == "kernel" ? 0 : std::abs(part.time);
  }
  std::map<std::pair<std::string, std::string>, std::pair<const Part*, const Part*>> both;
  for (const auto& [key, part] : before.parts) both[key].first = &part;
  for (const auto& [key, part] : after.parts) both[key].second = &part;
  std::vector<Change> changes;
  for (const auto& [key, parts] : both) {
    const auto [old_part, new_part] = parts;
    Change change{.kind = key.first, .name = key.second};
    if (old_part != nullptr) change.before = old_part->rounded;
    if (new_part != nullptr) change.after = new_part->rounded;
    if (old_part != nullptr && new_part != nullptr) {
      if (change.delta() == 0) continue;
      const bool is_kernel = change.kind == "kernel";
      const double drift =
          std::max(std::abs(old_part->time) * (is_kernel ? kKernelDrift : kHostDrift),
                   is_kernel ? 0
                             : static_cast<double>(step_noise) *
                                   std::abs(old_part->time + new_part->time) / outside_kernels);
      change.within_noise = std::abs(new_part->time - old_part->time) <=
                            drift + 2 * std::sqrt(old_part->variance + new_part->variance);
    }
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater{},
                           [](const Change& change) { return std::abs(change.delta()); });
  return changes;
}

// An edit moves the lines below it, and a copy has another name, so lines go by their text.
std::vector<LineChange> line_changes(const WorkSummary& before, std::uint64_t rounds_before,
                                     const WorkSummary& after, std::uint64_t rounds_after) {
  if (before.lines.empty() || after.lines.empty()) return {};
  const auto has_text = [](const WorkSummary& work) {
    return std::ranges::any_of(work.lines,
                               [](const LineTotal& row) { return !row.source.empty(); });
  };
  const bool goes_by_text = has_text(before) && has_text(after);
  std::map<std::pair<std::string, std::string>, LineChange> by_key;
  const auto add = [&](const WorkSummary& work, std::uint64_t rounds,
                       std::optional<Time> LineChange::* side) {
    for (const LineTotal& row : work.lines) {
      LineChange& change = by_key[{
          row.function, goes_by_text && !row.source.empty() ? row.source : row.short_name()}];
      if (!(change.*side)) static_cast<SourceLine&>(change) = static_cast<const SourceLine&>(row);
      change.*side = (change.*side).value_or(0) + row.weight() / static_cast<Time>(rounds);
    }
  };
  add(before, rounds_before, &LineChange::before);
  add(after, rounds_after, &LineChange::after);
  std::vector<LineChange> changes;
  for (auto& [key, change] : by_key) {
    if (change.delta() != 0) changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater{},
                           [](const LineChange& change) { return std::abs(change.delta()); });
  return changes;
}

bool shows_causes(const Report& report) { return report.critical_path.has_value(); }

// As when one run replays ten iterations as a single graph: the same kernels in all, in a very
// different number of steps.
bool cuts_work_differently(const WorkInSteps& before, const WorkInSteps& after) {
  const auto ratio = [](auto one, auto other) {
    return static_cast<double>(std::max(one, other)) / static_cast<double>(std::min(one, other));
  };
  const auto kernels = [](const WorkInSteps& work) {
    std::uint64_t count = 1;
    for (const DeviceSummary& device : work.devices) count += device.kernels;
    return count;
  };
  const auto per_step = [&](const WorkInSteps& work) {
    return static_cast<double>(kernels(work)) / static_cast<double>(work.device_steps);
  };
  return ratio(kernels(before), kernels(after)) < 1.25 &&
         ratio(per_step(before), per_step(after)) > 1.8;
}

StepDiff compare_steps(const LoopSummary& before, const LoopSummary& after) {
  const auto variance_of_mean = [](const StepSummary& steps) {
    return steps.deviation * steps.deviation / static_cast<double>(steps.count);
  };
  return {
      .before = before.steps,
      .after = after.steps,
      .noise = whole(2 * std::sqrt(variance_of_mean(before.steps) + variance_of_mean(after.steps))),
      .start_up_before = before.start_up.length,
      .start_up_after = after.start_up.length};
}

void compare_work(const Report& before, const Report& after, Diff& diff) {
  const bool splits_idle = shows_causes(before) && shows_causes(after);
  const KernelLabels labels(before, after);
  diff.iterations = find_iterations(before, after);
  const Iterations counts = diff.iterations.value_or(Iterations{"", 1, 1});
  const Breakdown old_parts =
      break_down(before, before.devices.size() * counts.before, labels, splits_idle);
  const Breakdown new_parts =
      break_down(after, after.devices.size() * counts.after, labels, splits_idle);
  diff.span_before = old_parts.span;
  diff.span_after = new_parts.span;
  diff.changes = changes_between(old_parts, new_parts);
  diff.lines = line_changes(before, before.devices.size() * counts.before, after,
                            after.devices.size() * counts.after);

  if (!before.loop || !after.loop || !before.in_steps || !after.in_steps) return;
  const bool are_marked = before.loop->steps.found_by != "repetition" &&
                          before.loop->steps.name == after.loop->steps.name;
  if (!are_marked && cuts_work_differently(*before.in_steps, *after.in_steps)) {
    diff.warnings.push_back(
        {"different-steps",
         "The runs divide the same work into steps of different sizes, so their "
         "whole spans are compared. Mark the steps with a range, and name it "
         "with --step."});
    return;
  }
  StepDiff& steps = diff.steps.emplace(compare_steps(*before.loop, *after.loop));
  steps.changes = changes_between(
      break_down(*before.in_steps, before.in_steps->device_steps, labels, splits_idle),
      break_down(*after.in_steps, after.in_steps->device_steps, labels, splits_idle), steps.noise);
  steps.lines = line_changes(*before.in_steps, before.in_steps->device_steps, *after.in_steps,
                             after.in_steps->device_steps);
}

// A finding that the other run's file could not show is neither fixed nor new.
std::vector<std::string> findings_only_in(const Report& one, const Report& other) {
  std::vector<std::string> ids;
  if (other.failure) return ids;
  for (const Finding& finding : one.findings) {
    const bool could_show =
        finding.id == "throttled" ? !other.telemetry.empty() : shows_causes(other);
    // Beside a much longer step it would be too small to report.
    const bool is_dwarfed =
        finding.step_saving > 0 && other.loop &&
        !is_worth_reporting(finding.step_saving.value_or(0), other.loop->steps.mean());
    if (could_show && !is_dwarfed &&
        std::ranges::count(other.findings, finding.id, &Finding::id) == 0)
      ids.push_back(finding.id);
  }
  return ids;
}

std::optional<double> mean_over_gpus(const Report& report, const auto& value_of) {
  double total = 0;
  double count = 0;
  for (const Telemetry& gpu : report.telemetry) {
    const std::optional<double> value = value_of(gpu);
    total += value.value_or(0);
    count += value ? 1 : 0;
  }
  return count == 0 ? std::nullopt : std::optional(total / count);
}

Time time_sampled(const Report& report) {
  return whole(mean_over_gpus(report, [](const Telemetry& gpu) {
                 return static_cast<double>(gpu.covered.value_or(0));
               }).value_or(0));
}

std::optional<PeakMemory> compare_memory(const MemorySummary& before, const MemorySummary& after) {
  if (before.gpus.empty() || after.gpus.empty()) return std::nullopt;
  const bool are_live = before.gpus[0].closed_pool.empty() && after.gpus[0].closed_pool.empty();
  const auto peak = [are_live](const MemorySummary& memory) {
    std::uint64_t most = 0;
    for (const GpuMemory& gpu : memory.gpus)
      most = std::max(most, are_live ? gpu.peak.live : gpu.most_allocated);
    return most;
  };
  return PeakMemory{peak(before), peak(after)};
}

std::vector<ReadingChange> compare_readings(const Report& before, const Report& after) {
  std::vector<ReadingChange> changes;
  const auto add = [&](std::string key, std::string title, std::string_view unit,
                       const auto& value_of) {
    const auto old_value = mean_over_gpus(before, value_of);
    const auto new_value = mean_over_gpus(after, value_of);
    if (old_value && new_value)
      changes.push_back({std::move(key), std::move(title), unit, *old_value, *new_value});
  };
  for (const Metric& metric : kMetrics) {
    if (metric.is_limit) continue;
    for (const auto& [word, figure] :
         {std::pair("mean", &Figures::mean), {"peak", &Figures::peak}}) {
      add(concat(word, "_", metric.key), concat(metric.title, ", ", word), metric.unit,
          [&, which = figure](const Telemetry& gpu) {
            const std::optional<Figures>& own = gpu.of(metric.member);
            return own ? std::optional((*own).*which) : std::nullopt;
          });
    }
  }
  const auto percent = [](std::optional<double> share) {
    return share ? std::optional(100 * *share) : std::nullopt;
  };
  add("idle_pct", "idle", "%", [&](const Telemetry& gpu) { return percent(gpu.idle_share); });
  add("throttled_pct", "throttled", "%",
      [&](const Telemetry& gpu) { return percent(gpu.throttled_share); });
  add("energy_j", "energy", "J", [](const Telemetry& gpu) { return gpu.joules; });
  return changes;
}

std::map<std::string, std::string> setup_of(const Report& report) {
  std::set<std::string> names;
  for (const DeviceSummary& device : report.devices) names.insert(device.name);
  for (const Telemetry& gpu : report.telemetry) names.insert(gpu.name);
  std::map<std::string, std::string> setup = {
      {"gpu", join({names.begin(), names.end()}, ", ")},
      {"gpus", concat(report.devices.empty() ? report.telemetry.size() : report.devices.size())}};
  if (!report.processes.empty()) setup["driver"] = report.processes[0].property(property::kDriver);
  if (report.run) {
    setup["driver"] = report.run->property(property::kDriver);
    setup["os"] = report.run->property(property::kOs);
    setup["command"] = report.run->command;
  }
  return setup;
}

}  // namespace

Diff compare(const Report& before, const Report& after) {
  Diff diff;
  diff.compares_work = !before.devices.empty() && !after.devices.empty();
  diff.readings = compare_readings(before, after);
  diff.peak_memory = compare_memory(before.memory, after.memory);
  if (diff.compares_work) {
    compare_work(before, after, diff);
  } else {
    diff.span_before = time_sampled(before);
    diff.span_after = time_sampled(after);
  }
  diff.failure_before = before.failure;
  diff.failure_after = after.failure;
  diff.findings_fixed = findings_only_in(before, after);
  diff.findings_introduced = findings_only_in(after, before);

  auto new_setup = setup_of(after);
  for (const auto& [what, old_value] : setup_of(before)) {
    const std::string& new_value = new_setup[what];
    if (!old_value.empty() && !new_value.empty() && old_value != new_value)
      diff.setup.push_back({what, old_value, new_value});
  }
  for (const Warning& warning : before.warnings)
    diff.warnings.push_back({warning.id, "Before: " + warning.message});
  for (const Warning& warning : after.warnings)
    diff.warnings.push_back({warning.id, "After: " + warning.message});
  return diff;
}

}  // namespace warptrace
