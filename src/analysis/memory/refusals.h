#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "trace/trace.h"

namespace warptrace {

// An allocation that failed for lack of memory.
struct Refusal {
  Time time = 0;
  std::optional<std::uint64_t> bytes;
  Index process = 0;
  Index device = kNone;
  StackId stack = 0;
  bool is_on_host = false;
  bool is_pytorchs = false;      // its allocator gave up; otherwise CUDA refused a call
  bool has_reached_cuda = true;  // false if PyTorch's own limit stopped it first
  std::uint64_t launches_after = 0;
  std::string_view call;  // "" if it is not known
};

// An allocator that is refused frees its cache and tries again, and a search for the largest batch
// goes on with a smaller one. So this finds only one that a process did not get over: with no
// success after it, and at most so many launches. Of several, the first.
std::optional<Refusal> find_last_refusal(const Trace& trace, std::uint64_t most_launches_after);

}  // namespace warptrace
