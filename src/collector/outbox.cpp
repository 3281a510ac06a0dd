#include "collector/outbox.h"

#include "base/system.h"

namespace warptrace {

bool Outbox::is_first_sight(std::uint32_t tid) {
  constexpr std::size_t kThreadsRemembered = 1 << 16;
  if (named_threads_.size() == kThreadsRemembered) named_threads_.clear();
  return named_threads_.insert(tid).second;
}

Index Outbox::known_thread(std::uint32_t tid) {
  if (is_first_sight(tid)) thread(tid, thread_name(tid));
  return thread(tid);
}

void Outbox::name_thread(std::uint32_t tid, std::string_view name) {
  is_first_sight(tid);
  thread(tid, name);
}

void Outbox::keep_frames_of(const Batch& lost) {
  for (CallFrame frame : lost.frames) {
    for (StringId* text : {&frame.function, &frame.file, &frame.module})
      *text = string(lost.strings[*text]);
    rows().frames.push_back(frame);
  }
}

void Outbox::count_dropped(std::uint64_t events) {
  if (events == 0) return;
  add_notice("dropped-records",
             "{count} events were dropped because they came faster than they could be saved. Point "
             "TMPDIR at a faster local disk, or record less with --graphs whole or --calls none.",
             events);
}

}  // namespace warptrace
