#include "analysis/findings/rule_context.h"

#include "analysis/derived/open_ranges.h"
#include "analysis/names.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

void Instances::add(Interval span, const Operation* its_operation, const Call* its_call) {
  accumulate(total, duration(span));
  if (count++ > 0 && duration(span) <= duration(worst)) return;
  worst = span;
  operation = its_operation;
  call = its_call;
}

RuleContext::RuleContext(const TraceView& view, const std::vector<DeviceSummary>& its_devices)
    : trace(view.trace()),
      dependencies(view.dependencies()),
      blockers(view.blockers()),
      devices(its_devices),

      reads_back_(trace.calls.size()) {
  for (const Work& work : trace.works)
    communicates_.push_back(work.kind == WorkKind::kKernel &&
                            is_communication(trace.text(work.name)));
  for (const Operation& operation : trace.operations) {
    const WorkKind kind = trace.work_of(operation).kind;
    const Time issued = issue_time(trace, operation);
    if (kind == WorkKind::kKernel || kind == WorkKind::kGraph)
      run_.start = std::min(run_.start, issued);
    if (kind == WorkKind::kMigration) continue;
    run_.end = std::max(run_.end, operation.end);
    last_issue_ = std::max(last_issue_, issued);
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
  OpenRanges open(trace);
  open.advance(call->thread, span.start + duration(span) / 2);
  std::vector<Index> candidates;
  open.list(call->thread, -kForever, candidates);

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
    finding.message += concat("; the worst case is in '", elide(evidence.range, 40), "'");
  }
  finding.message += '.';
  return finding;
}

std::optional<double> RuleContext::model_error() const {
  if (!unchanged_end_.valid()) return std::nullopt;
  return static_cast<double>(std::abs(unchanged_end_.get() - run_.end)) /
         static_cast<double>(duration(run_));
}

std::optional<Finding> RuleContext::estimate_saving(const Scenario& scenario,
                                                    const Instances& instances,
                                                    Finding finding) const {
  std::call_once(replays_unchanged_, [this] {
    unchanged_end_ = std::async([this] { return replay(trace, dependencies, {}, run_.start); });
  });
  const Time changed_end = replay(trace, dependencies, scenario, run_.start);
  // A faster host can only close the GPU's gaps.
  Time most = scenario.host_time ? 0 : duration(run_);
  for (const DeviceSummary& device : devices)
    most = std::max(most, std::min(duration(device.span) - device.busy, duration(run_)));
  const Time unchanged_end = std::shared_future(unchanged_end_).get();  // a copy for each thread
  const Time saving = std::min(unchanged_end - changed_end, most);
  // A saving smaller than the model's error on the unchanged run says nothing.
  if (!matters(saving) || saving < std::abs(unchanged_end - run_.end)) return std::nullopt;
  finding.saving = saving;
  return with_evidence(instances, std::move(finding));
}

Instances dominant_launch(const RuleContext& context,
                          const std::function<bool(const Operation&)>& is_suspect) {
  const Trace& trace = context.trace;
  std::vector<Instances> by_work(trace.works.size());
  for (const Operation& kernel : trace.operations) {
    if (trace.work_of(kernel).kind == WorkKind::kKernel)
      by_work[kernel.work].add({kernel.start, kernel.end}, &kernel);
  }
  Instances heaviest;
  for (const Instances& launches : by_work) {
    if (launches.total > std::max(heaviest.total, duration(context.run()) / 4) &&
        !context.communicates(*launches.operation) && is_suspect(*launches.operation))
      heaviest = launches;
  }
  return heaviest;
}

Instances held_up_by(const RuleContext& context, Dependencies::Reason reason) {
  const Trace& trace = context.trace;
  Instances instances;
  Index last = kNone;
  for (const Dependencies::Edge& edge : context.dependencies.edges) {
    const Operation& operation = trace.operations[edge.operation];
    const Index previous = context.dependencies.previous[edge.operation];
    const Time free_from = std::max(submit_time(trace, operation),
                                    previous == kNone ? -kForever : trace.operations[previous].end);
    const Time end = trace.operations[edge.on].end;
    if (edge.reason != reason || context.communicates(operation) ||
        context.communicates(trace.operations[edge.on]) || edge.operation == last ||
        end <= free_from || trace.work_of(operation).kind != WorkKind::kKernel)
      continue;
    instances.add({free_from, end}, &operation);
    last = edge.operation;
  }
  return instances;
}

}  // namespace warptrace
