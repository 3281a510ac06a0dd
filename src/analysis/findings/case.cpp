#include "analysis/findings/case.h"

#include "analysis/names.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

void Evidence::add(Interval span, const Operation* its_operation, const Call* its_call) {
  accumulate(total, duration(span));
  if (count++ > 0 && duration(span) <= duration(worst)) return;
  worst = span;
  operation = its_operation;
  call = its_call;
}

Case::Case(const Trace& its_trace, const Timeline& timeline,
           const std::vector<DeviceSummary>& its_devices)
    : trace(its_trace),
      dependencies(timeline.dependencies),
      blockers(timeline.blockers),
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

Time Case::idle(IdleCause cause) const {
  Time total = 0;
  for (const DeviceSummary& device : devices)
    accumulate(total, device.idle[static_cast<std::size_t>(cause)]);
  return total;
}

bool Case::is_read_back(const Operation& operation) const {
  const Work& work = trace.work_of(operation);
  return work.kind == WorkKind::kCopy && work.direction == CopyDirection::kDeviceToHost &&
         work.bytes < kSmallCopyBytes && work.graph_node == 0;
}

bool Case::serves_read_back(Index call) const {
  const Index before = dependencies.previous_call[call];
  return reads_back_[call] ||
         (kind_of(trace.calls[call]) == CallKind::kWait && before != kNone && reads_back_[before]);
}

bool Case::starts_library(Index index) const {
  constexpr Time kLongestFree = 100 * kMillisecond;
  const Call& call = trace.calls[index];
  if (kind_of(call) != CallKind::kFree || duration(call) < kLongestFree ||
      contains(trace.text(call.name), "Host"))
    return false;
  return std::ranges::none_of(
      std::ranges::equal_range(dependencies.host_waits, index, {}, &Dependencies::HostWait::call),
      [&](const auto& wait) { return call.end - trace.operations[wait.on].end < kLongestFree; });
}

std::string Case::name_of(const Operation& operation) const {
  const std::string label = label_of(trace, trace.work_of(operation));
  return concat(elide(label.substr(0, label.find('<')), 48), " on stream ",
                trace.streams[operation.stream].id);
}

// The innermost range that covers most of the worst instance, on the host's side.
const Range* Case::range_around(const Evidence& evidence) const {
  const Operation* operation = evidence.operation;
  const Call* call = evidence.call != nullptr || operation == nullptr || operation->call == kNone
                         ? evidence.call
                         : &trace.calls[operation->call];
  if (call == nullptr) return nullptr;
  const Interval span =
      evidence.call == nullptr ? Interval{call->start, call->end} : evidence.worst;
  const Range* innermost = nullptr;
  const auto rank = [&](const Range& range) {
    return std::pair(range.thread != call->thread, duration(range));
  };
  for (const Range& range : trace.ranges) {
    if (range.start > span.end) break;
    const Time shared = std::min(range.end, span.end) - std::max(range.start, span.start);
    if (shared >= 0 && shared >= duration(span) - shared && names_work(range.kind) &&
        trace.threads[range.thread].process == trace.process_of(*call) &&
        (innermost == nullptr || rank(range) < rank(*innermost)))
      innermost = &range;
  }
  return innermost;
}

// A cause on the host holds up what its thread launches next.
const Operation* Case::operation_of(const Evidence& evidence) const {
  if (evidence.operation != nullptr) return evidence.operation;
  const Operation* later =
      std::ranges::lower_bound(trace.operations, evidence.worst.end, {}, &Operation::start);
  const Operation* next =
      std::find_if(later, trace.operations.end(), [&](const Operation& operation) {
        return evidence.call == nullptr ||
               (operation.call != kNone &&
                trace.calls[operation.call].thread == evidence.call->thread);
      });
  return next == trace.operations.end() ? nullptr : next;
}

Finding Case::locate(const Evidence& evidence, Finding finding) const {
  finding.look_at = {evidence.worst.start - trace.origin, evidence.worst.end - trace.origin};
  if (const Operation* operation = operation_of(evidence))
    finding.device = static_cast<Index>(trace.streams[operation->stream].device);
  if (const Range* range = range_around(evidence))
    finding.message += concat("; the worst case is in '", elide(trace.text(range->name), 40), "'");
  finding.message += '.';
  return finding;
}

std::optional<Finding> Case::price(const Scenario& scenario, const Evidence& evidence,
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
  return locate(evidence, std::move(finding));
}

Evidence dominant_launch(const Case& facts,
                         const std::function<bool(const Operation&)>& is_suspect) {
  const Trace& trace = facts.trace;
  std::vector<Evidence> by_work(trace.works.size());
  for (const Operation& kernel : trace.operations) {
    if (trace.work_of(kernel).kind == WorkKind::kKernel)
      by_work[kernel.work].add({kernel.start, kernel.end}, &kernel);
  }
  Evidence heaviest;
  for (const Evidence& launches : by_work) {
    if (launches.total > std::max(heaviest.total, duration(facts.run()) / 4) &&
        !facts.communicates(*launches.operation) && is_suspect(*launches.operation))
      heaviest = launches;
  }
  return heaviest;
}

Evidence held_up_by(const Case& facts, Dependencies::Reason reason) {
  const Trace& trace = facts.trace;
  Evidence evidence;
  Index last = kNone;
  for (const Dependencies::Edge& edge : facts.dependencies.edges) {
    const Operation& operation = trace.operations[edge.operation];
    const Index previous = facts.dependencies.previous[edge.operation];
    const Time free_from = std::max(submit_time(trace, operation),
                                    previous == kNone ? -kForever : trace.operations[previous].end);
    const Time end = trace.operations[edge.on].end;
    if (edge.reason != reason || facts.communicates(operation) ||
        facts.communicates(trace.operations[edge.on]) || edge.operation == last ||
        end <= free_from || trace.work_of(operation).kind != WorkKind::kKernel)
      continue;
    evidence.add({free_from, end}, &operation);
    last = edge.operation;
  }
  return evidence;
}

}  // namespace warptrace
