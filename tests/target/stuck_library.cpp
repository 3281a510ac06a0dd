// Like libcuda: optimised, stripped, and spinning in a function that it does not export.
#include <atomic>

namespace {

[[gnu::noinline]] void poll_flag(const std::atomic<bool>& flag) {
  while (!flag) continue;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int spin_in_library(std::atomic<bool>& has_started) {
  const std::atomic<bool> never = false;
  has_started = true;
  poll_flag(never);
  return 1;
}
