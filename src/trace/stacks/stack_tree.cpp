#include "trace/stacks/stack_tree.h"

#include <utility>

namespace warptrace {

StackId StackTree::add(StackId caller, CallFrameKind kind, std::optional<Definition> frame) {
  if (!frame) return caller;
  pending_.push_back({{.id = ++last_id_, .caller = caller, .kind = kind}, *std::move(frame)});
  return last_id_;
}

StackId StackTree::remember(StackId caller, const Key& key, StackId stack) {
  if (2 * used_ >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.is_used) find(slot.caller, slot.key) = slot;
    }
  }
  find(caller, key) = {.key = key, .caller = caller, .stack = stack, .is_used = true};
  ++used_;
  return stack;
}

void StackTree::drain(BatchBuilder& builder) {
  for (auto& [frame, names] : std::exchange(pending_, {})) {
    frame.function = builder.string(names.function);
    frame.file = builder.string(names.file);
    frame.line = names.line;
    frame.module = builder.string(names.module);
    frame.address = names.address;
    builder.rows().frames.push_back(frame);
  }
}

}  // namespace warptrace
