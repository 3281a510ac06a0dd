// What the collector and the recorder's sampler share in putting Python's frames into a StackTree.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "trace/stacks/stack_tree.h"

namespace warptrace {

constexpr std::string_view kNoStacksNotice = "no-stacks";

inline std::string no_python_stacks(const Error& refusal) {
  return "Python's stacks were not recorded: " + refusal.with_fix();
}

inline void count_dropped_stacks(BatchBuilder& builder, std::uint64_t count) {
  if (count == 0) return;
  builder.add_notice("dropped-stacks",
                     "{count} stacks were dropped because the program has too many different ones, "
                     "or they came faster than they could be saved. Those events name no line.",
                     count);
}

// Takes a frame with a function, a file and a line, and a number that tells its code object.
inline StackId extend_by_line(StackTree& tree, StackId caller, std::uint64_t code,
                              const auto& frame) {
  return tree.extend(caller, {code, frame.line}, [&] {
    return StackTree::Definition{
        .function = frame.function, .file = frame.file, .line = frame.line};
  });
}

// It stands for the outer frames of a stack that is too deep to keep.
inline StackId root_of_cut_stack(StackTree& tree) {
  return tree.extend(0, {},
                     [] { return StackTree::Definition{.function = "(outer frames left out)"}; });
}

}  // namespace warptrace
