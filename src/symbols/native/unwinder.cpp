#include "symbols/native/unwinder.h"

#include <algorithm>

namespace warptrace {

// A slot is read only if all before it matched, so its frame exists. With alloca it may hold
// anything, though.
[[gnu::no_sanitize("address")]] StackMemo::Comparison StackMemo::nearest(std::size_t first) const {
  for (std::size_t candidate = first;;) {
    const Known& known = known_[candidate];
    const ReturnAddress* frames = known.frames.data();
    std::size_t frame = known.shared;
    while (frame < known.frames.size() && *frames[frame].slot == frames[frame].saved) ++frame;
    if (frame == known.frames.size()) return {candidate, frame};
    const std::uintptr_t actual = *frames[frame].slot;
    const auto next = known.others.find({frame, actual});
    if (next == known.others.end()) return {candidate, frame};
    candidate = next->second;
  }
}

std::optional<std::uint32_t> StackMemo::find(const void* anchor) const {
  const auto first = first_by_anchor_.find(anchor);
  if (first == first_by_anchor_.end()) return std::nullopt;
  const auto [candidate, equal_frames] = nearest(first->second);
  const Known& known = known_[candidate];
  return equal_frames == known.frames.size() ? std::optional(known.number) : std::nullopt;
}

[[gnu::no_sanitize("address")]] void StackMemo::add(const void* anchor,
                                                    const std::vector<ReturnAddress>& stack,
                                                    std::uint32_t number) {
  constexpr std::size_t kMaxFrames = std::size_t{1} << 19;
  if (stack.empty() || std::ranges::count(stack, nullptr, &ReturnAddress::slot) > 0) return;
  if (frames_ > kMaxFrames) *this = {};
  Known added{.frames = stack, .number = number};
  const auto [first, is_new] = first_by_anchor_.try_emplace(anchor, known_.size());
  if (!is_new) {
    const auto [candidate, equal_frames] = nearest(first->second);
    Known& before = known_[candidate];
    if (equal_frames == before.frames.size()) return;
    const auto is_same = [](const ReturnAddress& one, const ReturnAddress& other) {
      return one.slot == other.slot && one.saved == other.saved;
    };
    added.shared = static_cast<std::size_t>(
        std::ranges::mismatch(stack, before.frames, is_same).in1 - stack.begin());
    const std::uintptr_t actual = *before.frames[equal_frames].slot;
    before.others[{equal_frames, actual}] = known_.size();
  }
  frames_ += stack.size();
  known_.push_back(std::move(added));
}

}  // namespace warptrace
