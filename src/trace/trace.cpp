#include "trace/trace.h"

#include <type_traits>
#include <utility>

namespace warptrace {

void TraceDraft::add_notice(std::string id, std::string message, std::uint64_t count) {
  const auto first = static_cast<StringId>(strings.size());
  strings.push_back(std::move(id));
  strings.push_back(std::move(message));
  notices.push_back({.count = count, .id = first, .message = first + 1});
}

Trace without_events(Trace trace) {
  for_each_event_table([](auto /*table*/, auto& rows) { rows = {}; }, trace);
  trace.running = {};
  trace.works = {};
  return trace;
}

Trace TraceDraft::freeze() && {
  Trace trace;
  const auto take = []<class Frozen>(auto& rows, Frozen& frozen) {
    frozen = Frozen(std::move(rows));
  };
  const auto take_table = [&](auto /*table*/, auto& rows, auto& frozen) { take(rows, frozen); };
  for_each_event_table(take_table, *this, trace);
  for_each_shared_table(take_table, *this, trace);
  take(strings, trace.strings);
  take(processes, trace.processes);
  take(devices, trace.devices);
  take(frames, trace.frames);
  take(notices, trace.notices);
  take(running, trace.running);
  trace.origin = origin;
  trace.is_excerpt = is_excerpt;
  trace.traced = traced;
  trace.loaded = loaded;
  trace.damage = damage;
  return trace;
}

}  // namespace warptrace
