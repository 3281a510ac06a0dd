#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>

namespace warptrace {

// How often guarded() had to give up. The collector reports it.
inline std::atomic<std::uint64_t> guarded_failures = 0;

// Runs our code on someone else's stack: no exception escapes, and errno is as it was.
template <class Body>
void guarded(const Body& body) noexcept {
  const int saved_errno = errno;
  try {
    body();
  } catch (...) {
    ++guarded_failures;
  }
  errno = saved_errno;
}

}  // namespace warptrace
