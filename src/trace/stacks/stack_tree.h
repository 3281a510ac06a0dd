#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hash_factor.h"
#include "trace/batch_builder.h"

namespace warptrace {

// Gives each distinct call stack of one source an id, and holds the definitions of the new ones
// until a batch takes them. A known frame costs one look-up, and its names are read only once.
//
//   stack = tree.extend(stack, {code, offset, CallFrameKind::kPython}, [&] { return describe(code);
//   });
class StackTree {
 public:
  // What is returned once the tree is full. Extending it gives the same again.
  static constexpr StackId kDropped = UINT32_MAX;
  static constexpr std::size_t kMaxKeys = std::size_t{1} << 19;

  // Tells the callees of one caller apart.
  struct Key {
    std::uint64_t code = 0;
    std::uint32_t place = 0;
    CallFrameKind kind = CallFrameKind::kPython;
    bool operator==(const Key&) const = default;
  };

  struct Definition {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    std::string module;
    std::uint64_t address = 0;
  };

  // `define` returns the frame's optional Definition. Without one, the stack stays as it is.
  StackId extend(StackId caller, const Key& key, const auto& define) {
    return find_or(caller, key, [&] { return add(caller, key.kind, define()); });
  }

  // What `make` returned the first time. So several keys can lead to one frame.
  StackId find_or(StackId caller, const Key& key, const auto& make) {
    if (caller == kDropped) return kDropped;
    if (const Slot& slot = find(caller, key); slot.is_used) return slot.stack;
    return used_ < kMaxKeys ? remember(caller, key, make()) : kDropped;
  }

  // Adds the new frames to the batch.
  void drain(BatchBuilder& builder);

 private:
  struct Slot {
    Key key;
    StackId caller = 0;
    StackId stack = 0;
    bool is_used = false;
  };
  struct Pending {
    CallFrame frame;
    Definition names;
  };

  Slot& find(StackId caller, const Key& key) {
    const std::uint64_t hash =
        (key.code * kHashFactor + (std::uint64_t{caller} << 24) + key.place) * 0xD1B54A32D192ED03;
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (hash >> 40) & mask;
    while (slots_[at].is_used && (slots_[at].caller != caller || slots_[at].key != key))
      at = (at + 1) & mask;
    return slots_[at];
  }
  StackId add(StackId caller, CallFrameKind kind, std::optional<Definition> frame);
  StackId remember(StackId caller, const Key& key, StackId stack);

  std::vector<Slot> slots_ = std::vector<Slot>(1024);
  std::size_t used_ = 0;
  StackId last_id_ = 0;
  std::vector<Pending> pending_;
};

}  // namespace warptrace
