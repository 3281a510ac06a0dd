#include "analysis/steps/step_ranges.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/steps/step_names.h"
#include "base/text.h"

namespace warptrace {
namespace {

// The ranges of one stem.
struct RangeSeries {
  std::uint64_t count = 0;
  Interval span{kForever, -kForever};
  std::size_t samples_inside = 0;
  std::size_t next_sample = 0;  // those before it are counted

  void add(const Range& range, const std::vector<Time>& samples) {
    count += range.end > span.end ? 1U : 0U;
    span = {std::min(span.start, range.start), std::max(span.end, range.end)};
    while (next_sample < samples.size() && samples[next_sample] < range.end)
      samples_inside += samples[next_sample++] >= range.start ? 1U : 0U;
  }
};

// The launch times of some kernels, whichever threads launched them: a backward pass has its own.
std::vector<Time> sample_launches(const LaunchSequence& sequence) {
  constexpr std::size_t kSamples = 1000;
  constexpr double kGoldenRatio = 0.6180339887498949;  // never falls into step with a loop
  const auto items = sequence.items();
  std::vector<Time> times;
  double place = 0;
  for (std::size_t sample = 0; sample < std::min(kSamples, items.size()); ++sample) {
    place += kGoldenRatio - (place + kGoldenRatio >= 1 ? 1 : 0);
    const auto spread = static_cast<std::size_t>(place * static_cast<double>(items.size()));
    const LaunchSequence::Item item = items[items.size() <= kSamples ? sample : spread];
    if (LaunchSequence::is_kernel(item)) times.push_back(sequence.host_time_of(item).start);
  }
  std::ranges::sort(times);
  return times;
}

// In a selection, the ranges go on where the launches do not.
Interval span_of_launches(const LaunchSequence& sequence) {
  auto kernels = std::views::filter(sequence.items(), LaunchSequence::is_kernel);
  if (kernels.empty()) return kAllTime;
  return hull(sequence.host_time_of(kernels.front()), sequence.host_time_of(kernels.back()));
}

// Libraries put their data between two '#', and their ranges are no one's idea of a step.
std::map<std::string_view, RangeSeries> list_series(const Trace& trace, Index process,
                                                    Interval launches,
                                                    const std::vector<Time>& samples) {
  std::map<std::string_view, RangeSeries> by_stem;
  std::vector<RangeSeries*> by_name(trace.strings.size());
  for (const Range& range : trace.ranges) {
    if (!names_work(range.kind) || range.kind == RangeKind::kOperator ||
        trace.process_of(range) != process || range.end < launches.start ||
        range.start > launches.end)
      continue;
    RangeSeries*& series = by_name[range.name];
    if (series == nullptr) series = &by_stem[stem_of(trace.text(range.name))];
    series->add(range, samples);
  }
  std::erase_if(by_stem, [](const auto& entry) { return contains(entry.first, ":#"); });
  return by_stem;
}

std::size_t count_within(const auto& times, Interval span) {
  return static_cast<std::size_t>(std::ranges::upper_bound(times, span.end) -
                                  std::ranges::lower_bound(times, span.start));
}

}  // namespace

StepRanges ranges_named(const Trace& trace, Index process, std::string_view pattern) {
  std::vector<bool> matches;
  for (const std::string& name : trace.strings) matches.push_back(is_step_named(name, pattern));
  StepRanges found{.name = std::string(trim(pattern))};
  const bool are_requests = names_a_request(pattern);
  Table<Time>& times = found.boundaries;
  std::vector<Time> inside_until(trace.threads.size(), -kForever);
  for (const Range& range : trace.ranges) {
    if (!matches[range.name] || !names_work(range.kind) || range.is_open ||
        trace.process_of(range) != process || range.end <= inside_until[range.thread])
      continue;
    inside_until[range.thread] = range.end;
    if (times.empty()) times.push_back(range.start);
    times.push_back(range.end);
    if (are_requests) found.serving.add(range.start, range.end);
  }
  std::ranges::sort(times);  // those of several threads overlap
  return found;
}

bool are_layers(const Trace& trace, Index process, const Table<Time>& repetition) {
  constexpr std::size_t kMinLayers = 3;
  if (repetition.empty() || trace.ranges.empty()) return false;
  std::vector<bool> is_forward;
  for (const std::string& name : trace.strings) is_forward.push_back(names_a_forward_pass(name));
  std::size_t inside = 0;
  Time counted_until = -kForever;
  for (const Range& range : trace.ranges) {
    if (!is_forward[range.name] || range.start < counted_until ||
        trace.process_of(range) != process)
      continue;
    const std::size_t count = count_within(repetition, {range.start, range.end});
    if (count < kMinLayers) continue;
    inside += count;
    counted_until = range.end;
  }
  return 2 * inside > repetition.size();
}

std::optional<StepRanges> choose_step_ranges(const Trace& trace, Index process,
                                             const LaunchSequence& sequence,
                                             const Table<Time>& repetition) {
  constexpr std::uint64_t kMinRanges = 3;
  constexpr std::uint64_t kManyRanges = 8;
  const std::vector<Time> samples = sample_launches(sequence);
  std::optional<std::pair<std::tuple<bool, double>, std::string_view>> best;
  for (const auto& [stem, series] :
       list_series(trace, process, span_of_launches(sequence), samples)) {
    const std::size_t launches = count_within(samples, series.span);
    if (series.count < kMinRanges || 5 * series.samples_inside < 4 * launches) continue;
    const bool is_named = names_a_step(stem);
    const auto count = static_cast<double>(series.count);
    if (repetition.empty()) {
      if (2 * series.samples_inside <= samples.size()) continue;
      best = std::max(best, {{{is_named, -count}, stem}});  // the outermost
      continue;
    }
    // The first few iterations may be a warm-up without the range.
    constexpr std::size_t kMaxWarmUp = 10;
    const std::size_t inside = count_within(repetition, series.span);
    const std::size_t after = count_within(repetition, {series.span.end + 1, kForever});
    const std::size_t before = repetition.size() - inside - after;
    const auto iterations = static_cast<double>(inside);
    if (after > 1 + inside / 50 || before > std::max(kMaxWarmUp, inside / 4) ||
        count > 1.25 * iterations + 1)
      continue;
    const bool is_coarser = count < 0.75 * iterations;
    if (is_coarser && !is_named && (series.count < kManyRanges || names_many_steps(stem))) continue;
    best = std::max(best, {{{is_named, count}, stem}});
  }
  if (!best) return std::nullopt;
  return ranges_named(trace, process, best->second);
}

}  // namespace warptrace
