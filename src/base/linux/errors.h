#pragma once

#include <cerrno>
#include <system_error>

namespace warptrace {

inline std::error_code last_error() { return {errno, std::generic_category()}; }

// Repeats a system call that a signal interrupted.
template <class Call>
auto retry(const Call& call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

}  // namespace warptrace
