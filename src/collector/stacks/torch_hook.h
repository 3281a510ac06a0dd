// Has PyTorch tell us of each operator, through the callbacks that its own profiler uses. Their ABI
// is private, so only the releases whose headers it was checked against are hooked.
#pragma once

#include <cstdint>
#include <string_view>

namespace warptrace {

struct TorchOperator {
  const void* run = nullptr;  // the same when it ends
  std::string_view name;
  bool is_backward = false;
  // A backward operator has both of the forward one that it belongs to.
  std::int64_t sequence = -1;  // negative if autograd has no part in it
  std::uint64_t forward_thread = 0;
};

struct TorchListener {
  void (*begins)(const TorchOperator& started);
  void (*ends)(const void* run);
  void (*backward_begins)(const TorchOperator& started);  // in place of those two
};

enum class TorchHook : std::uint8_t { kOff, kBackwardOperators, kAllOperators };

// It starts with all operators. False if PyTorch is not loaded, yet. Throws Error for a release
// that is not known.
bool hook_torch(const TorchListener& listener);

// These need a hook.

// Operators that have begun still tell of their end.
void switch_torch_hook(TorchHook from, TorchHook to);

// How many nodes autograd has made on this thread.
std::uint64_t torch_sequence_number();

}  // namespace warptrace
