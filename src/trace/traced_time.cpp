#include "trace/traced_time.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/text.h"
#include "trace/clock_alignment.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

Interval stated_time(const Process& process) {
  const auto time = [&](std::string_view key, Time otherwise) {
    return std::clamp(parse_number<Time>(process.property(key)).value_or(otherwise), -kForever,
                      kForever);
  };
  return {time(property::kTracedFrom, -kForever), time(property::kTracedTo, kForever)};
}

// On the sources' own clock.
struct Stretch : Interval {
  Index first_process = 0;
  Index end_process = 0;
};

// A recorder speaks for the sources that follow it on its clock.
std::vector<Stretch> find_stretches(const TraceDraft& trace) {
  std::vector<Stretch> stretches;
  for (Index index = 0; index < trace.processes.size(); ++index) {
    const Process& process = trace.processes[index];
    const Identity* head =
        stretches.empty() ? nullptr : &trace.processes[stretches.back().first_process].identity;
    if (head == nullptr || head->role != Role::kRecorder ||
        process.identity.role == Role::kRecorder ||
        head->wall_origin != process.identity.wall_origin)
      stretches.push_back({stated_time(process), index});
    stretches.back().end_process = index + 1;
  }
  return stretches;
}

void add_pauses(TraceDraft& trace, const Stretch& next, Time since) {
  std::vector<bool> has_pause(next.end_process - next.first_process);
  for (Index thread = 0; thread < trace.threads.size(); ++thread) {
    const Index own = trace.threads[thread].process - next.first_process;
    if (own >= has_pause.size() || has_pause[own]) continue;
    has_pause[own] = true;
    trace.pauses.push_back({since, next.start, thread});
  }
}

}  // namespace

void start_no_earlier(Process& process, Time time) {
  process.properties[std::string(property::kTracedFrom)] =
      concat(std::max(time, stated_time(process).start));
}

void find_traced_time(TraceDraft& trace, std::span<const Time> shifts) {
  std::vector<Stretch> stretches = find_stretches(trace);
  if (stretches.empty()) return;
  std::ranges::stable_sort(stretches, {}, &Stretch::start);
  std::map<Time, Time> traced_until;  // by clock
  trace.traced = kNoTime;
  for (const Stretch& stretch : stretches) {
    trace.traced = hull(trace.traced, shifted(stretch, shifts[stretch.first_process]));
    const Time clock = trace.processes[stretch.first_process].identity.wall_origin;
    Time& until = traced_until.try_emplace(clock, stretch.end).first->second;
    if (until < stretch.start) add_pauses(trace, stretch, until);
    until = std::max(until, stretch.end);
  }
}

}  // namespace warptrace
