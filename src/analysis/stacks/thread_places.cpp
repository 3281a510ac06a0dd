#include "analysis/stacks/thread_places.h"

#include "trace/stacks/user_code.h"

namespace warptrace {

std::vector<LineShare> places_of_threads(const TraceView& view, Index process, Interval silence) {
  const HostSamples& samples = view.host_samples();
  const CallSites& sites = view.call_sites();
  std::vector<LineShare> places;
  for (const Index thread : samples.threads_of(process)) {
    HostProfile profile;
    samples.add_to(profile, thread, silence);
    const std::vector<LineShare> own = sites.places(profile.scaled_to(duration(silence)));
    const bool is_main = thread == samples.main_thread(process);
    if (!own.empty() && (is_main || (is_user_file(own.front().file) &&
                                     profile.main_activity() == Activity::kAwaitingLock)))
      places.insert(is_main ? places.begin() : places.end(), own.front());
  }
  if (!places.empty()) return places;
  for (const ThreadStack& thread : view.trace().thread_stacks) {
    const std::vector<LineShare> own = sites.places({{thread.stack, duration(silence)}});
    if (thread.pid == view.trace().processes[process].identity.pid && !own.empty() &&
        own.front().line != 0)
      places.push_back(own.front());
  }
  return places;
}

}  // namespace warptrace
