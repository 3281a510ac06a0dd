#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/nanoseconds.h"
#include "symbols/native/linux/remote_unwinder.h"

namespace warptrace {

// Stops a running thread of another process, calls `inspect` on a thread of its own, and lets the
// stopped one go on. It does not call it if the thread may not be traced, is no longer running, or
// has not stopped by `deadline`, a monotonic_time(). `task` is the thread's folder in /proc.
void with_thread_stopped(const std::string& task, std::uint32_t id, Time deadline,
                         const std::function<void(const Registers&)>& inspect);

}  // namespace warptrace
