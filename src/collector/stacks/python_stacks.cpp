#include "collector/stacks/python_stacks.h"

#include "trace/stacks/python_frames.h"

#include "base/hash_factor.h"

namespace warptrace {

// The frames beneath an operator stand still while it runs, so they are read once for all of it.
StackId PythonStacks::current(std::span<OpenOperator> open) {
  std::size_t next = open.size();
  while (next > 0 && open[next - 1].stack == 0 && open[next - 1].forward == 0) --next;
  StackId stack = 0;
  if (next > 0) {
    OpenOperator& base = open[next - 1];
    if (base.stack == 0) base.stack = extend(base.forward, *base.named, CallFrameKind::kBackward);
    stack = base.stack;
  }

  frames_.clear();
  const Address stop = next > 0 ? open[next - 1].top_frame : 0;
  const python::Reader::End end =
      interpreter_.reader().walk(interpreter_.top_frame(), stop, frames_);
  if (end == python::Reader::End::kTorn) return StackTree::kDropped;
  if (end == python::Reader::End::kAtRoot) stack = 0;
  if (end == python::Reader::End::kTooDeep) stack = root_of_cut_stack(tree_);

  const auto add_operators = [&](const auto& is_due) {
    for (; next < open.size() && is_due(open[next]); ++next) {
      OpenOperator& inner = open[next];
      if (inner.is_wrapper && next + 1 < open.size() && open[next + 1].is_backward) continue;
      stack = inner.stack =
          extend(stack, *inner.named,
                 inner.is_backward ? CallFrameKind::kBackward : CallFrameKind::kOperator);
    }
  };
  Address passed = stop;
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); passed = frame++->address) {
    add_operators([passed](const OpenOperator& inner) { return inner.top_frame == passed; });
    stack = extend(stack, *frame);
  }
  add_operators([](const OpenOperator& /*inner*/) { return true; });
  return stack;
}

CallOrigin::Place PythonStacks::place() {
  const Address top = interpreter_.top_frame();
  if (top == 0) return {};
  const auto [fingerprint, offset] = interpreter_.reader().outline_own_stack(top);
  if (fingerprint != 0) {
    if (const std::optional<StackId> known = by_fingerprint_.find(fingerprint))
      return {*known, offset};
  }
  const StackId stack = current({});
  if (fingerprint != 0) by_fingerprint_.set(fingerprint, stack);
  return {stack, fingerprint != 0 || frames_.empty() ? offset : frames_[0].offset};
}

// A code object's address passes to another once it is freed, so that alone does not name it.
StackId PythonStacks::extend(StackId stack, const python::RawFrame& frame) {
  const python::Reader& reader = interpreter_.reader();
  const std::uint64_t version = reader.version_of(frame.code);
  const auto read = [&] {
    return !interpreter_.is_ending() && reader.read_code(frame.code, code_);
  };
  if (version == 0 && !read()) return StackTree::kDropped;
  const std::uint64_t code = version == 0 ? code_.hash() : frame.code ^ version * kHashFactor;
  // A call's offset changes as the interpreter specialises it, so a frame goes by its line.
  const StackTree::Key at_offset{~code, static_cast<std::uint32_t>(frame.offset)};
  return tree_.find_or(stack, at_offset, [&] {
    if (version != 0 && !read()) return StackTree::kDropped;
    const std::optional<StackFrame> line = reader.describe(code_, frame.offset);
    return line ? extend_by_line(tree_, stack, code_.hash(), *line) : stack;
  });
}

StackId PythonStacks::extend(StackId stack, const OperatorLog::Operator& named,
                             CallFrameKind kind) {
  return tree_.extend(stack, {reinterpret_cast<std::uintptr_t>(&named), 0, kind},
                      [&] { return StackTree::Definition{.function = named.name}; });
}

}  // namespace warptrace
