#include "analysis/findings/rule_context.h"

#include "analysis/derived/open_ranges.h"
#include "analysis/derived/start_end_ranges.h"
#include "analysis/names.h"
#include "analysis/steps/step_names.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"

namespace warptrace {

Instances::Instances(const RuleContext& context)
    : view_(&context.view), sites_(context.trace.has_stacks() ? &view_->call_sites() : nullptr) {}

void Instances::add(Interval span, const Operation* its_operation, const Call* its_call) {
  accumulate(total, duration(span));
  if (sites_ != nullptr) attribute(span, its_operation, its_call);
  if (count++ > 0 && duration(span) <= duration(worst)) return;
  worst = span;
  operation = its_operation;
  call = its_call;
}

void Instances::attribute(Interval span, const Operation* its_operation, const Call* its_call) {
  StackId stack = its_call != nullptr ? its_call->stack : 0;
  if (its_call == nullptr && its_operation != nullptr) stack = sites_->stack_of(*its_operation);
  if (sites_->line_of(stack) != kNone) return accumulate(by_stack_[stack], duration(span));
  const Trace& trace = view_->trace();
  const HostSamples& samples = view_->host_samples();
  const Operation& nearby = its_operation != nullptr ? *its_operation : trace.operations[0];
  accumulate(without_line_, duration(span));
  const Index process =
      its_call != nullptr ? trace.process_of(*its_call) : trace.process_of(nearby);
  samples.add_to(meanwhile_, samples.main_thread(process), span);
}

std::vector<LineShare> Instances::where() const {
  if (sites_ == nullptr) return {};
  TimeByStack all = meanwhile_.scaled_to(without_line_);
  for (const auto& [stack, time] : by_stack_) accumulate(all[stack], time);
  return sites_->places(all);
}

RuleContext::RuleContext(const TraceView& its_view, const GpuTimings& its_timings, Phase its_phase,
                         const std::vector<DeviceSummary>& its_devices)
    : view(its_view),
      trace(view.trace()),
      dependencies(view.dependencies()),
      blockers(view.blockers()),
      timings(its_timings),
      devices(its_devices),
      phase(its_phase),
      is_in_run_(trace.operations.size()),
      reads_back_(trace.calls.size()) {
  const Steps& steps = view.steps();
  if (phase == Phase::kRunWithoutSteps) {
    judged_ = {-kForever, kForever};
    find_operations(std::ranges::any_of(trace.operations, [this](const Operation& one) {
      return computes(trace.work_of(one).kind);
    }));
    judged_ = run_;
    length_ = run_.start < run_.end ? duration(run_) : 0;
  } else if (phase == Phase::kStartUp) {
    judged_ = {view.start_up().start, steps.issued().start};
    find_operations(true);
    length_ = run_.start < run_.end ? duration(view.start_up()) : 0;
  } else {
    judged_ = steps.issued();
    step_count_ = steps.count();
    slow_steps = find_slow_steps(trace, steps, view.code_preparation(), view.scope());
    leave_out_waits_for_workers();
    for (const SlowStep& slow : slow_steps) {
      const Interval issued = steps.issued(slow.step);
      if (slow.excess > steps.lengths().median) replayed_.unchanged.add(issued.start, issued.end);
    }
    find_operations(false);
    length_ = run_.start < run_.end ? duration(steps.time()) : 0;
  }
}

// Workers hand over their batches in bursts, so with too few of them every few steps one is slow.
// That is how the loop runs, and no stall.
void RuleContext::leave_out_waits_for_workers() {
  constexpr std::size_t kRarest = 20;
  const Steps& steps = view.steps();
  const HostSamples& samples = view.host_samples();
  const auto awaits_workers = [&](const SlowStep& slow) {
    HostProfile profile;
    samples.add_to(profile, samples.main_thread(steps.process()), steps.issued(slow.step));
    return !slow.prepares_code && profile.main_activity() == Activity::kAwaitingWorkers;
  };
  if (static_cast<std::size_t>(std::ranges::count_if(slow_steps, awaits_workers)) >
      steps.count() / kRarest + 1)
    std::erase_if(slow_steps, awaits_workers);
}

void RuleContext::find_operations(bool starts_with_kernel) {
  // The order of issue is sorted, so the phase's operations are a stretch of it.
  const auto issued_at = [this](Index index) { return issue_time(trace, trace.operations[index]); };
  const Table<Index>& order = dependencies.issue_order;
  const Index* first = std::ranges::lower_bound(order.begin() + dependencies.leftovers, order.end(),
                                                judged_.start, {}, issued_at);
  const Index* end = std::ranges::lower_bound(first, order.end(), judged_.end, {}, issued_at);
  if (starts_with_kernel) {
    first = std::find_if(first, end, [this](Index index) {
      return computes(trace.work_of(trace.operations[index]).kind);
    });
  }
  if (first == end) return;
  run_.start = phase == Phase::kSteps ? judged_.start : issued_at(*first);
  replayed_.issued = {run_.start, judged_.end};
  first_operation_ = *first;
  for (const Index index : std::span(first, end)) {
    const Operation& operation = trace.operations[index];
    const Time issued = issued_at(index);
    is_in_run_[index] = !is_in_slow_step(issued);
    first_operation_ = std::min(first_operation_, index);
    end_of_operations_ = std::max(end_of_operations_, index + 1);
    if (trace.work_of(operation).kind == WorkKind::kMigration) continue;
    run_.end = std::max(run_.end, operation.end);
    last_issue_ = issued;
    if (operation.call != kNone && is_read_back(operation)) reads_back_[operation.call] = true;
  }
}

Time RuleContext::idle(IdleCause cause) const {
  Time total = 0;
  for (const DeviceSummary& device : devices)
    accumulate(total, device.idle[static_cast<std::size_t>(cause)]);
  return total;
}

bool RuleContext::is_read_back(const Operation& operation) const {
  const Work& work = trace.work_of(operation);
  return work.kind == WorkKind::kCopy && work.direction == CopyDirection::kDeviceToHost &&
         work.bytes < kSmallCopyBytes && work.graph_node == 0;
}

bool RuleContext::serves_read_back(Index call) const {
  const Index before = dependencies.previous_call[call];
  return reads_back_[call] ||
         (kind_of(trace.calls[call]) == CallKind::kWait && before != kNone && reads_back_[before]);
}

Index RuleContext::wait_behind(Index call) const {
  constexpr Index kMaxLookedAt = 64;  // other threads' calls may lie in between
  for (Index next = call + 1; next < trace.calls.size() && next - call < kMaxLookedAt; ++next) {
    if (dependencies.previous_call[next] == call)
      return kind_of(trace.calls[next]) == CallKind::kWait ? next : kNone;
  }
  return kNone;
}

Interval RuleContext::time_taken_by(const Operation& copy) const {
  if (copy.call == kNone) return {copy.start, copy.end};
  const Index wait = wait_behind(copy.call);
  return {std::min(trace.calls[copy.call].start, copy.start),
          std::max(trace.calls[wait == kNone ? copy.call : wait].end, copy.end)};
}

bool RuleContext::starts_library(Index index) const {
  constexpr Time kLongestFree = 100 * kMillisecond;
  const Call& call = trace.calls[index];
  if (kind_of(call) != CallKind::kFree || duration(call) < kLongestFree ||
      contains(trace.text(call.name), "Host"))
    return false;
  return std::ranges::none_of(
      std::ranges::equal_range(dependencies.host_waits, index, {}, &Dependencies::HostWait::call),
      [&](const auto& wait) { return call.end - trace.operations[wait.on].end < kLongestFree; });
}

std::string RuleContext::name_of(const Operation& operation) const {
  const std::string label = label_of(trace, trace.work_of(operation));
  return concat(elide(label.substr(0, label.find('<')), 48), " on stream ",
                trace.streams[operation.stream].id);
}

std::string RuleContext::how_many(std::uint64_t count, std::string_view noun,
                                  std::string_view plural) const {
  if (!is_in_each_step(count)) return count_of(count, noun, plural);
  return count_of((count + step_count_ / 2) / step_count_, noun, plural) + " a step";
}

std::string RuleContext::how_long(Time total) const {
  return step_count_ < 2 ? format_duration(total)
                         : format_duration(total / static_cast<Time>(step_count_)) + " a step";
}

std::string RuleContext::tally(const Instances& instances, std::string_view noun,
                               std::string_view plural) const {
  const auto divisor = static_cast<Time>(is_in_each_step(instances.count) ? step_count_ : 1);
  return concat(how_many(instances.count, noun, plural), " (",
                format_duration(instances.total / divisor), ")");
}

// A framework needs up to a millisecond or two here and there, for an optimizer's bookkeeping or a
// compiler's guards. Where its shorter gaps cost more than those, they are all the same overhead.
RuleContext::LongHostWork::LongHostWork(const RuleContext& context) {
  constexpr Time kLongestBookkeeping = 2 * kMillisecond;
  if (context.view.traits().framework == Framework::kCuda) return;
  Time shorter = 0;
  Time longer = 0;
  for (const Index index : context.calls()) {
    if (index == 0) continue;
    const Time gap = context.trace.calls[index].start - context.trace.calls[index - 1].end;
    if (gap > 0 && gap < kLongestBookkeeping) (gap < kLongHostWork ? shorter : longer) += gap;
  }
  if (shorter > longer) time = kLongestBookkeeping;
}

RuleContext::Fusible::Fusible(const RuleContext& context) {
  const KernelClasses& classes = context.view.kernel_classes();
  if (!classes.may_have([](const KernelKind& kind) { return kind.role != KernelRole::kPlain; }))
    return;
  struct Sequence {
    std::vector<Index> operations;
    std::size_t step = 0;
  };
  const Steps& steps = context.view.steps();
  std::vector<Sequence> streams(context.trace.streams.size());
  const auto take_groups = [&](std::vector<Index>& sequence) {
    find_fusible_groups(context.trace, classes, sequence, groups);
    sequence.clear();
  };
  for (const Index index : context.operations()) {
    const Operation& operation = context.trace.operations[index];
    if (context.trace.work_of(operation).kind == WorkKind::kMemset) continue;
    auto& [operations, step] = streams[operation.stream];
    const Time issued = issue_time(context.trace, operation);
    if (step + 1 < steps.count() && issued >= steps.issued(step).end) {
      take_groups(operations);
      // A stream may have no work in most steps.
      step = *std::ranges::partition_point(
          std::views::iota(step, steps.count()), [&](std::size_t later) {
            return later + 1 < steps.count() && issued >= steps.issued(later).end;
          });
    }
    operations.push_back(index);
  }
  for (Sequence& rest : streams) take_groups(rest.operations);
}

// The worst instance's own call, or else the launch of its operation.
const Call* RuleContext::call_of(const Instances& instances) const {
  const Operation* operation = instances.operation;
  return instances.call != nullptr || operation == nullptr || operation->call == kNone
             ? instances.call
             : &trace.calls[operation->call];
}

// The innermost range that covers most of the worst instance, on the host's side.
const Range* RuleContext::range_around(const Instances& instances) const {
  const Call* call = call_of(instances);
  if (call == nullptr) return nullptr;
  const Interval span =
      instances.call == nullptr ? Interval{call->start, call->end} : instances.worst;
  const Time middle = span.start + duration(span) / 2;
  OpenRanges open(trace);
  open.advance(call->thread, middle);
  std::vector<Index> candidates;
  open.list(call->thread, -kForever, candidates);
  StartEndRanges(trace).add_open(call->thread, middle, -kForever, candidates);

  const Range* innermost = nullptr;
  const auto distance = [&](const Range& range) {
    return std::pair(range.thread != call->thread, duration(range));
  };
  for (const Index index : candidates) {
    const Range& range = trace.ranges[index];
    const Time shared = std::min(range.end, span.end) - std::max(range.start, span.start);
    if (shared >= duration(span) - shared &&
        (innermost == nullptr || distance(range) < distance(*innermost)))
      innermost = &range;
  }
  return innermost;
}

// A cause on the host holds up what its thread launches next.
const Operation* RuleContext::operation_of(const Instances& instances) const {
  if (instances.operation != nullptr) return instances.operation;
  const Operation* later =
      std::ranges::lower_bound(trace.operations, instances.worst.end, {}, &Operation::start);
  const Operation* next =
      std::find_if(later, trace.operations.end(), [&](const Operation& operation) {
        return instances.call == nullptr ||
               (operation.call != kNone &&
                trace.calls[operation.call].thread == instances.call->thread);
      });
  return next == trace.operations.end() ? nullptr : next;
}

Finding RuleContext::with_evidence(const Instances& instances, Finding finding) const {
  if (finding.where.empty()) finding.where = instances.where();
  Evidence& evidence = finding.evidence;
  evidence.count = instances.count;
  evidence.total = instances.total;
  evidence.worst = {instances.worst.start - trace.origin, instances.worst.end - trace.origin};
  const Operation* operation = operation_of(instances);
  const Call* call = call_of(instances);
  // All of the trace's work is one rank's, so any of it will do if the instance has none.
  const Operation& nearby = operation != nullptr ? *operation : trace.operations[0];
  const Identity& process =
      trace.processes[call != nullptr ? trace.process_of(*call) : trace.process_of(nearby)]
          .identity;
  evidence.pid = process.pid;
  if (process.rank != kUnknown) evidence.rank = process.rank;
  evidence.set_gpu(trace, trace.device_of(nearby));
  if (operation != nullptr) {
    const Stream& stream = trace.streams[operation->stream];
    if (stream.id < kMigrationStream) evidence.stream = stream.id;
    evidence.operation = label_of(trace, trace.work_of(*operation));
    evidence.operation_correlation = operation->correlation;
  }
  if (call != nullptr) {
    evidence.call = trace.text(call->name);
    evidence.call_correlation = call->correlation;
  }
  if (const Range* range = range_around(instances)) {
    evidence.range = trace.text(range->name);
    // Libraries add their data after ":#". That it is in some step, or in the loop, says nothing.
    const std::string_view name =
        std::string_view(evidence.range).substr(0, evidence.range.find(":#"));
    const bool holds_all_steps = range->start <= run_.start && range->end >= last_issue_;
    if (!range->is_open &&
        (step_count_ == 0 || !(holds_all_steps || is_step_named(name, view.steps().name()))))
      finding.message += concat("; the worst case is in '", elide(name, 40), "'");
  }
  finding.message += '.';
  return finding;
}

RuleContext::UnchangedEnd::UnchangedEnd(const RuleContext& context)
    : time(replay(context.trace, context.dependencies, context.timings, {}, context.replayed_)) {}

double RuleContext::model_error() const {
  return static_cast<double>(std::abs(unchanged_end_.get(*this).time - run_.end)) /
         static_cast<double>(length_);
}

std::optional<Finding> RuleContext::estimate_saving(const Scenario& scenario,
                                                    const Instances& instances,
                                                    Finding finding) const {
  const Time changed_end = replay(trace, dependencies, timings, scenario, replayed_);
  const Time unchanged_end = unchanged_end_.get(*this).time;
  // Unless the GPU's work changes, a fix can only close its gaps.
  Time most = scenario.host_time && !scenario.operation_time ? 0 : length_;
  for (const DeviceSummary& device : devices)
    most = std::max(most, std::min(device.idle_time(), length_));
  const Time saving = std::min({unchanged_end - changed_end, most, instances.total});
  // A saving smaller than the model's error on the unchanged run says nothing.
  if (!matters(saving) || saving < std::abs(unchanged_end - run_.end)) return std::nullopt;
  finding.saving = saving;
  return with_evidence(instances, std::move(finding));
}

Instances dominant_launch(const RuleContext& context,
                          const std::function<bool(const Operation&)>& is_suspect) {
  const Trace& trace = context.trace;
  // A graph has a work for each node, so the totals come first.
  std::vector<Time> totals(trace.works.size());
  std::vector<const Operation*> longest(trace.works.size());
  for (const Index index : context.operations()) {
    const Operation& kernel = trace.operations[index];
    if (trace.work_of(kernel).kind != WorkKind::kKernel) continue;
    accumulate(totals[kernel.work], duration(kernel));
    const Operation*& known = longest[kernel.work];
    if (known == nullptr || duration(kernel) > duration(*known)) known = &kernel;
  }
  Index heaviest = kNone;
  for (Index work = 0; work < totals.size(); ++work) {
    if (totals[work] > std::max(heaviest == kNone ? 0 : totals[heaviest], context.length() / 4) &&
        !context.communicates(*longest[work]) && is_suspect(*longest[work]))
      heaviest = work;
  }
  Instances launches(context);
  if (heaviest == kNone) return launches;
  for (const Index index : context.operations()) {
    const Operation& kernel = trace.operations[index];
    if (kernel.work == heaviest) launches.add({kernel.start, kernel.end}, &kernel);
  }
  return launches;
}

}  // namespace warptrace
