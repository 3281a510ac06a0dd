#include "analysis/steps/steps.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/steps/repetition.h"
#include "analysis/steps/step_names.h"
#include "analysis/steps/step_ranges.h"

namespace warptrace {
namespace {

// Of two snapshots that are read as one, the later's processes are unknown during the earlier too.
std::vector<IntervalSet> pauses_by_process(const Trace& trace) {
  std::vector<Time> first_work(trace.processes.size(), kForever);
  for (const Operation& operation : trace.operations) {
    Time& first = first_work[trace.process_of(operation)];
    first = std::min(first, issue_time(trace, operation));
  }
  std::vector<IntervalSet> pauses(trace.processes.size());
  for (const Pause& pause : trace.pauses) {
    const Index process = trace.process_of(pause);
    const bool comes_first = pauses[process].parts().empty() && first_work[process] > pause.start;
    pauses[process].add(comes_first ? std::min(trace.origin, pause.start) : pause.start, pause.end);
  }
  return pauses;
}

}  // namespace

Steps::Steps(const Trace& trace, const Dependencies& dependencies,
             const CodePreparation& preparation, const HostRests& rests, const Selection& selection,
             const Scope& scope)
    : rests_(rests) {
  if (!trace.pauses.empty()) pauses_ = pauses_by_process(trace);
  // With work left out from between them, steps would seem to be mostly idle.
  if (selection.ignores_steps || std::ranges::any_of(trace.processes, &Process::omits_work)) return;
  find(trace, dependencies, preparation, selection.step);
  if (issued_.size() >= 2) time_steps(trace, dependencies, scope, selection.resumes_at.has_value());
  if (issued_.size() >= 2) skip_earlier_steps(trace, selection.resumes_at);
  if (issued_.size() >= 2 && !began_earlier_) skip_warm_up(preparation);
  if (issued_.size() < 2 || duration(time()) <= 0 ||
      (name_.empty() && !account_for_gpu_time(trace))) {
    issued_ = {};
    serving_ = {};
    return;
  }
  lengths_ = measure();
}

void Steps::find(const Trace& trace, const Dependencies& dependencies,
                 const CodePreparation& preparation, std::string_view wanted) {
  const std::optional<LaunchSequence::Source> source = busiest_source(trace);
  if (!source) return;
  process_ = source->process;
  device_ = source->device;
  const auto take = [this](StepRanges ranges, std::string_view found_by) {
    issued_ = std::move(ranges.boundaries);
    name_ = std::move(ranges.name);
    serving_ = std::move(ranges.serving);
    found_by_ = found_by;
  };
  if (!wanted.empty()) return take(ranges_named(trace, process_, wanted), "range");
  take(ranges_named(trace, process_, kProfilerStep), "profiler");
  if (!issued_.empty()) return;

  const LaunchSequence sequence(trace, dependencies, preparation, {process_, device_});
  Repetition repetition = find_repetition(sequence);
  // Threads with loops of their own interleave at random, and one of them alone repeats better.
  constexpr double kClearlyMoreExact = 0.2;
  if (source->thread != kNone && repetition.exactness < 1 - kClearlyMoreExact) {
    Repetition alone = find_repetition(LaunchSequence(trace, dependencies, preparation, *source));
    if (repetition.boundaries.empty() || alone.exactness > repetition.exactness + kClearlyMoreExact)
      repetition = std::move(alone);
  }
  take({"", std::move(repetition.boundaries)}, "repetition");
  if (are_layers(trace, process_, issued_)) issued_ = {};
  if (auto ranges = choose_step_ranges(trace, process_, sequence, issued_))
    take(*std::move(ranges), "range");
}

void Steps::time_steps(const Trace& trace, const Dependencies& dependencies, const Scope& scope,
                       bool is_resumed) {
  const Interval window = scope.window();
  // A piece may run the work of steps that the host issued during the piece before.
  const Time first_issue = is_resumed ? scope.bounds().start : window.start;
  // Work without a call was launched before the trace began, unless no work has one.
  const bool has_calls =
      std::ranges::any_of(trace.operations, [](const auto& one) { return one.call != kNone; });
  done_.resize(issued_.size());
  std::ranges::copy(issued_, done_.begin());
  std::size_t step = 0;  // the moment that ends it
  std::size_t first_with_work = issued_.size();
  std::size_t last_with_work = 0;
  std::size_t first_cut = issued_.size();
  Time first_start = kForever;
  for (const Index index : dependencies.issue_order) {
    const Operation& operation = trace.operations[index];
    if ((has_calls && operation.call == kNone) || trace.process_of(operation) != process_) continue;
    const Time issued = issue_time(trace, operation);
    while (step < issued_.size() && issued_[step] <= issued) ++step;
    if (step == issued_.size()) break;
    if (step == 0 || issued_[step - 1] < first_issue) continue;
    if (operation.end >= window.end) {
      first_cut = std::min(first_cut, step);
      continue;
    }
    done_[step] = std::max(done_[step], operation.end);
    first_start = std::min(first_start, operation.start);
    first_with_work = std::min(first_with_work, step);
    last_with_work = step;
  }
  // A step that the window cuts is none.
  while (last_with_work > 0 && issued_[last_with_work] > window.end) --last_with_work;
  const bool may_go_on = window.end < scope.bounds().end;  // in the next piece
  if (last_with_work > 0 && may_go_on) --last_with_work;
  // A kernel that has run for longer is in the background, and holds up no step.
  constexpr std::size_t kMostStepsCut = 4;
  if (first_cut <= last_with_work && last_with_work - first_cut < kMostStepsCut)
    last_with_work = first_cut - 1;
  if (last_with_work < first_with_work) {
    issued_ = {};
    return;
  }
  first_ = first_with_work - 1;
  issued_.resize(last_with_work + 1);

  // The first step takes over from whatever the GPU still had to do.
  for (const Operation& earlier : trace.operations) {
    if (earlier.start >= first_start) break;
    if (trace.device_of(earlier) == device_)
      done_[first_] = std::max(done_[first_], std::min(earlier.end, first_start));
  }
  for (std::size_t at = first_ + 1; at < issued_.size(); ++at)
    done_[at] = std::max(done_[at], done_[at - 1]);
}

// A later piece starts with steps that the piece before it has counted, and a snapshot in mid-loop.
void Steps::skip_earlier_steps(const Trace& trace, std::optional<Time> resumes_at) {
  constexpr Time kMostStepsAfterStart = 3;
  constexpr Time kLongestHiccup = kSecond;
  const Time lead = issued().start - trace.traced.start;
  began_earlier_ =
      resumes_at || (trace.traced.start != -kForever &&
                     (lead <= kLongestHiccup || lead / kMostStepsAfterStart <= measure().median));
  began_earlier_ |= trace.traced.start != -kForever && !trace.pauses.empty() &&
                    trace.pauses[0].start < issued().start;
  while (resumes_at && count() > 0 && std::midpoint(issued(0).start, issued(0).end) < *resumes_at)
    ++first_;
  if (count() == 0) issued_ = {};
}

// Warm-up lasts through a few slow steps at the start, and a compiler may still strike in the first
// five. A long row of slow steps is how the program runs, and must not be hidden.
void Steps::skip_warm_up(const CodePreparation& preparation) {
  constexpr std::size_t kMaxIrregular = 5;
  const std::size_t steps = count();
  if (steps < 3) return;
  const Time usual = measure().median;
  const auto exceeds = [&](std::size_t step, Time margin) {
    return duration(time(step)) - usual > margin;
  };
  std::size_t skipped = 0;
  for (std::size_t step = 0; step < std::min(kMaxIrregular, steps / 4); ++step) {
    if ((duration(time(step)) / 3 > usual && exceeds(step, kMillisecond)) ||
        preparation.all().length_in(issued(step)) > usual / 10)
      skipped = step + 1;
  }
  const std::size_t most = std::min(steps / 2, 2 * kMaxIrregular);
  std::size_t slow_until = skipped;
  while (slow_until <= most && exceeds(slow_until, usual / 2)) ++slow_until;
  first_ += slow_until <= most ? slow_until : skipped;
}

// Where independent streams are filled far ahead, the order of launches says nothing about when the
// work runs.
bool Steps::account_for_gpu_time(const Trace& trace) const {
  const Interval host = issued();
  const Interval gpu = time();
  double matching = 0;
  double misplaced = 0;
  const auto operations = starting_in(trace.operations, {host.start, gpu.end});
  for (std::size_t at = 0; at < operations.size(); at += sample_stride(operations.size())) {
    const Operation& operation = operations[at];
    const Time issued = issue_time(trace, operation);
    const bool is_issued_inside = issued >= host.start && issued < host.end;
    const bool runs_inside = operation.start >= gpu.start;
    if (trace.process_of(operation) == process_ && (is_issued_inside || runs_inside))
      (is_issued_inside == runs_inside ? matching : misplaced) +=
          static_cast<double>(duration(operation));
  }
  return misplaced <= matching / 4;
}

Percentiles Steps::measure() const {
  Table<Time> lengths;
  lengths.resize(count());
  for (std::size_t step = 0; step < lengths.size(); ++step) lengths[step] = duration(time(step));
  return percentiles_of({lengths.data(), lengths.size()});
}

}  // namespace warptrace
