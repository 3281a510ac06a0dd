#pragma once

#include <string>

#include "view/track_draft.h"

namespace warptrace {

TrackKind track_kind_of(const Range& range);

// Of the events that the scope takes in. `sampled` must outlive them.
TrackDrafts draft_threads(const Trace& trace, const Scope& scope, const SampledSpans& sampled);

// "Main thread", "Thread 41", or for a sampled child of the process "Worker 57".
std::string title_of_thread(const Trace& trace, Index thread, std::uint32_t its_pid);

// What the program calls it, or "".
std::string_view name_of_thread(const Trace& trace, Index thread);

}  // namespace warptrace
