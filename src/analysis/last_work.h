#pragma once

#include <vector>

#include "trace/trace.h"

namespace warptrace {

// How far a process's GPU work had come when its trace ended.
struct LastWork {
  Time finished_until = -kForever;
  const Operation* first_unfinished = nullptr;  // in the order of the launches

  // Until the last finished work, it may just have been queued.
  Time stuck_since(const Trace& trace) const;
};

// By process.
std::vector<LastWork> find_last_work(const Trace& trace);

}  // namespace warptrace
