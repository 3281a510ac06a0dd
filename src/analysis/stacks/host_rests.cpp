#include "analysis/stacks/host_rests.h"

#include <unordered_map>

#include "trace/stall_property.h"

namespace warptrace {
namespace {

constexpr Time kShortestRest = 200 * kMicrosecond;
// A shorter silence has too few samples, and is taken to be like the others before the same line.
constexpr Time kLongEnoughAlone = 50 * kMillisecond;

struct RestShare {
  Time sampled = 0;
  Time asleep = 0;
  Time awaiting = 0;
  Time others_busy = 0;

  void add(const HostSamples& samples, const Call& next, Interval silence) {
    const Index thread = samples.thread_behind(next);
    const Time before = awaiting;
    samples.for_each(thread, silence, [&](const StackSample& sample, Time time) {
      const Activity activity = samples.activity_of(sample);
      accumulate(sampled, time);
      if (is_rest(activity)) accumulate(activity == Activity::kSleeping ? asleep : awaiting, time);
    });
    if (awaiting == before) return;
    HostProfile others;
    samples.add_others_to(others, thread, silence);
    accumulate(others_busy, others.total);
  }

  Time of(Time length) const {
    return share_of(length, asleep + (is_outside_input(awaiting, others_busy) ? awaiting : 0),
                    sampled);
  }
};

// Calls visit(the call that ends it, silence).
void for_each_silence(const Trace& trace, const auto& visit) {
  std::vector<Time> quiet_since(trace.processes.size(), kForever);
  for (const Call& call : trace.calls) {
    Time& since = quiet_since[trace.process_of(call)];
    if (call.start - kShortestRest >= since) visit(call, Interval{since, call.start});
    since = since == kForever ? call.end : std::max(since, call.end);
  }
}

}  // namespace

HostRests::HostRests(const Trace& trace, const HostSamples& samples) {
  if (samples.empty()) return;
  by_process_.resize(trace.processes.size());
  // A flight recorder has seen more of the job, and taken such a silence for a stall.
  const Interval stall = stall_of(trace).value_or(RecordedStall()).span;
  std::unordered_map<StackId, RestShare> by_next_stack;
  for_each_silence(trace, [&](const Call& next, Interval silence) {
    if (duration(silence) < kLongEnoughAlone) by_next_stack[next.stack].add(samples, next, silence);
  });
  for_each_silence(trace, [&](const Call& next, Interval silence) {
    if (duration(overlap(silence, stall)) > duration(stall) / 2) return;
    RestShare own;
    if (duration(silence) >= kLongEnoughAlone) own.add(samples, next, silence);
    const Time rest = (own.sampled > 0 ? own : by_next_stack[next.stack]).of(duration(silence));
    if (rest == 0 || samples.trains(trace.process_of(next))) return;
    by_process_[trace.process_of(next)].add(silence.start, silence.start + rest);
    silences_.push_back({silence, trace.process_of(next), samples.thread_behind(next)});
  });
}

void HostRests::add_to(HostProfile& profile, const HostSamples& samples, Index process,
                       Interval span) const {
  for (const Silence& silence : silences_) {
    if (silence.process == process && silence.end > span.start && silence.start < span.end)
      samples.add_to(profile, silence.thread, silence);
  }
}

}  // namespace warptrace
