#include "analysis/findings/rule_context.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// A download, and an upload of as many bytes with no kernel launched in between.
struct RoundTrip {
  const Operation* down;
  const Operation* up;
};

std::vector<RoundTrip> find_round_trips(const RuleContext& context) {
  constexpr std::size_t kMaxAway = 64;
  const Trace& trace = context.trace;
  std::vector<RoundTrip> trips;
  std::vector<std::vector<const Operation*>> away_by_process(trace.processes.size());
  for (const Index index : context.dependencies.issue_order) {
    const Operation& operation = trace.operations[index];
    const Work& work = trace.work_of(operation);
    std::vector<const Operation*>& away = away_by_process[trace.process_of(operation)];
    if (computes(work.kind)) away.clear();
    if (work.kind != WorkKind::kCopy || work.bytes < kSmallCopyBytes || operation.call == kNone ||
        !context.is_in_run(operation))
      continue;
    if (work.direction == CopyDirection::kDeviceToHost && away.size() < kMaxAway)
      away.push_back(&operation);
    if (work.direction != CopyDirection::kHostToDevice) continue;
    // It cannot be the same data if it leaves before that has arrived, or for another GPU.
    const auto down = std::ranges::find_if(away, [&](const Operation* one) {
      return trace.work_of(*one).bytes == work.bytes && one->start < operation.start &&
             one->end <= trace.calls[operation.call].start + kLongestOwnPause &&
             trace.device_of(*one) == trace.device_of(operation);
    });
    if (down == away.end()) continue;
    trips.push_back({*down, &operation});
    away.erase(down);
  }
  return trips;
}

// The first step's upload and the last one's download have their other halves outside the steps.
std::vector<const Operation*> halves_at_the_edges(const RuleContext& context,
                                                  const std::vector<RoundTrip>& trips) {
  std::vector<const Operation*> halves;
  if (context.phase != Phase::kSteps) return halves;
  const RoundTrip first = trips.front();
  const RoundTrip last = trips.back();
  for (const Index index : context.operations()) {
    const Operation* copy = &context.trace.operations[index];
    if (copy->call != kNone && ((copy < first.down && copy->work == first.up->work) ||
                                (copy > last.up && copy->work == last.down->work)))
      halves.push_back(copy);
  }
  if (halves.size() > 2) halves.clear();
  return halves;
}

}  // namespace

std::optional<Finding> host_round_trip(const RuleContext& context) {
  constexpr std::size_t kMinTrips = 3;
  const Trace& trace = context.trace;
  if (!context.may_have(WorkKind::kCopy)) return std::nullopt;
  const std::vector<RoundTrip> found = find_round_trips(context);
  if (found.size() < kMinTrips) return std::nullopt;

  Instances trips(context);
  Coverage away;
  std::vector<bool> is_spared(trace.calls.size());
  std::vector<bool> follows_host_work(trace.calls.size());
  Index marked_until = 0;
  for (const auto& [down, up] : found) {
    const Interval span{trace.calls[down->call].start,
                        std::max(up->end, trace.calls[up->call].end)};
    trips.add(span, down);
    away.add(span.start, span.end);
    is_spared[down->call] = is_spared[up->call] = true;
    const Index last = std::min<Index>(up->call + 1, static_cast<Index>(trace.calls.size() - 1));
    for (Index call = std::max(down->call + 1, marked_until); call <= last; ++call) {
      if (trace.process_of(trace.calls[call]) != trace.process_of(*up)) continue;
      follows_host_work[call] = call <= up->call;
      if (context.kind_of(trace.calls[call]) == CallKind::kWait) is_spared[call] = true;
    }
    marked_until = up->call;
  }
  if (trips.operation == nullptr) return std::nullopt;
  trips.total = away.total();
  for (const Operation* half : halves_at_the_edges(context, found)) {
    is_spared[half->call] = true;
    accumulate(trips.total, duration(context.time_taken_by(*half)));
  }
  return context.estimate_saving(
      {.operation_time =
           [&](const Operation& operation) {
             return operation.call != kNone && is_spared[operation.call] ? 0 : duration(operation);
           },
       .call_time =
           [&](Index call) { return is_spared[call] ? std::optional<Time>(0) : std::nullopt; },
       .host_time = [&](Index call,
                        Time recorded) { return follows_host_work[call] ? 0 : recorded; }},
      trips,
      {.message =
           concat("Data went to the host and as much came back, with no kernel in between, in ",
                  context.tally(trips, "round trip"), " of up to ",
                  format_bytes(trace.work_of(*trips.operation).bytes)),
       .fix = context.fix(Remedy::kKeepDataOnGpu) +
              " This assumes that it is the same data, and not a result and the next input."});
}

}  // namespace warptrace
