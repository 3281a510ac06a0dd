#include "analysis/diff.h"

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/spelling.h"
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

Breakdown break_down(const Report& report, std::uint64_t iterations, bool splits_idle) {
  const auto divisor = static_cast<double>(report.devices.size() * iterations);
  const auto scaled = [divisor](Time time) { return static_cast<double>(time) / divisor; };
  Breakdown result;
  for (const KernelTotal& kernel : report.kernels) {
    Part& part = result.parts[{"kernel", kernel.name}];
    part.time += scaled(kernel.total);
    constexpr double kDeviationsToP99 = 2.33;
    const double deviation =
        kernel.has_percentiles ? scaled(kernel.p99 - kernel.median) / kDeviationsToP99 : 0;
    part.variance += static_cast<double>(kernel.count) * deviation * deviation;
  }
  for (const DeviceSummary& device : report.devices) {
    result.parts[{"overlap", "kernels at once"}].time +=
        scaled(device.kernel_time - device.kernel_sum);
    result.parts[{"copies", "copies and other work outside kernels"}].time +=
        scaled(device.busy - device.kernel_time);
    if (!splits_idle) {
      result.parts[{"idle", "unknown"}].time += scaled(duration(device.span) - device.busy);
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

// An iteration by definition, even where the trace ties little work to it.
constexpr std::string_view kProfilerStep = "ProfilerStep#";

// "step 7" counts as "step ", but "layer 7" is other work than "layer 6".
std::string stem_of(const std::string& name) {
  constexpr std::string_view kRounds[] = {"step",  "iter",  "epoch", "batch",
                                          "frame", "round", "loop"};
  const std::string words = lower_case(name);
  const bool is_round =
      std::ranges::any_of(kRounds, [&](auto word) { return contains(words, word); });
  return is_round ? name.substr(0, name.find_last_not_of("0123456789") + 1) : name;
}

// The ranges that may be iterations, and how often a process ran each.
// A framework's operator is none: calling it more often is a change in the work.
std::map<std::string, std::uint64_t> loops_in(const Report& report) {
  std::map<std::string, Repeats> by_stem;
  for (const RangeTotal& range : report.ranges) {
    const std::string stem = stem_of(range.name);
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

std::vector<Change> changes_between(const Breakdown& before, const Breakdown& after) {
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
      const double drift =
          std::abs(old_part->time) * (change.kind == "kernel" ? kKernelDrift : kHostDrift);
      change.within_noise = std::abs(new_part->time - old_part->time) <=
                            drift + 2 * std::sqrt(old_part->variance + new_part->variance);
    }
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater{},
                           [](const Change& change) { return std::abs(change.delta()); });
  return changes;
}

bool shows_causes(const Report& report) { return report.critical_path.has_value(); }

// A finding that the other run's file could not show is neither fixed nor new.
std::vector<std::string> findings_only_in(const Report& one, const Report& other) {
  std::vector<std::string> ids;
  for (const Finding& finding : one.findings) {
    const bool could_show =
        finding.id == "throttled" ? !other.telemetry.empty() : shows_causes(other);
    if (could_show && std::ranges::count(other.findings, finding.id, &Finding::id) == 0)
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
  if (diff.compares_work) {
    diff.iterations = find_iterations(before, after);
    const bool splits_idle = shows_causes(before) && shows_causes(after);
    const Breakdown old_parts =
        break_down(before, diff.iterations ? diff.iterations->before : 1, splits_idle);
    const Breakdown new_parts =
        break_down(after, diff.iterations ? diff.iterations->after : 1, splits_idle);
    diff.span_before = old_parts.span;
    diff.span_after = new_parts.span;
    diff.changes = changes_between(old_parts, new_parts);
  } else {
    diff.span_before = time_sampled(before);
    diff.span_after = time_sampled(after);
  }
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
