// Takes this thread's native stack, and knows one again for a few nanoseconds a frame.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/library.h"

namespace warptrace {

constexpr std::size_t kMaxNativeFrames = 192;

struct ReturnAddress {
  std::uintptr_t value = 0;
  const std::uintptr_t* slot = nullptr;  // where on the stack it lies, if that is known
  std::uintptr_t saved = 0;              // what lies there, which on Arm may be signed
};

// The innermost first: those of the frames from the one at `anchor` outwards, up to the first that
// returns into `boundary`. It reads unwind tables, at about 0.3 us a frame.
std::vector<ReturnAddress> unwind(const void* anchor, const LoadedModule& boundary = {});

// Remembers a number for each stack. A stack that starts at the same place, with the same return
// addresses in the same slots, is the same stack, so only a new one has to be unwound.
//
// Stacks with one anchor form a trie: where the stack differs from a candidate, the differing
// address leads to the next candidate.
class StackMemo {
 public:
  // Of the calling thread's stack, from the frame at `anchor`.
  std::optional<std::uint32_t> find(const void* anchor) const;
  void add(const void* anchor, const std::vector<ReturnAddress>& stack, std::uint32_t number);

 private:
  struct Known {
    std::vector<ReturnAddress> frames;
    std::uint32_t number = 0;
    std::size_t shared = 0;  // frames that are those of the candidate before it
    std::map<std::pair<std::size_t, std::uintptr_t>, std::size_t> others;  // by frame and address
  };
  struct Comparison {
    std::size_t candidate;
    std::size_t equal_frames;
  };

  Comparison nearest(std::size_t first) const;

  std::unordered_map<const void*, std::size_t> first_by_anchor_;
  std::vector<Known> known_;
  std::size_t frames_ = 0;
};

}  // namespace warptrace
