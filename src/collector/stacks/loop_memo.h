#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "trace/records.h"

namespace warptrace {

// A map from hashes to stacks, for keys that come in the same order again and again.
//
// A step of a framework pushes all our data out of the caches, so a hash table costs three trips
// to memory for each look-up. Here each entry names the one that followed it last time, and that is
// fetched while the program runs.
class LoopMemo {
 public:
  static constexpr std::size_t kMaxKeys = std::size_t{1} << 18;

  std::optional<StackId> find(std::uint64_t key) {
    if (entries_[last_].key != key) {
      std::uint32_t& next = entries_[last_].next;
      if (entries_[next].key != key) {
        const auto known = index_.find(key);
        if (known == index_.end()) return std::nullopt;
        next = known->second;
      }
      last_ = next;
      __builtin_prefetch(&entries_[entries_[last_].next]);
    }
    return last_ == 0 ? std::nullopt : std::optional(entries_[last_].stack);
  }

  // When it is full, it starts anew.
  void set(std::uint64_t key, StackId stack) {
    if (entries_.size() > kMaxKeys) *this = {};
    const auto [known, is_new] = index_.try_emplace(key, entries_.size());
    if (is_new) entries_.push_back({key});
    entries_[known->second].stack = stack;
    if (known->second != last_) last_ = entries_[last_].next = known->second;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    StackId stack = 0;
    std::uint32_t next = 0;
  };

  std::vector<Entry> entries_ = std::vector<Entry>(1);  // the first stands for none
  std::uint32_t last_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> index_;
};

}  // namespace warptrace
