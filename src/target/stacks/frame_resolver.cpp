#include "target/stacks/frame_resolver.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/file_attributes.h"
#include "trace/interner.h"
#include "trace/stacks/user_code.h"

namespace warptrace {

std::string FrameResolver::source_of(const StackFrame& frame, Time age) {
  const bool is_users =
      is_user_file(frame.file) && (frame.module.empty() || is_user_file(frame.module));
  return is_users ? sources_.line(frame.file, frame.line, age) : "";
}

std::vector<FrameResolver::Resolved> FrameResolver::native_frames(const std::string& module,
                                                                  std::uint64_t address) {
  // Copying a program and its sources together leaves their times a moment apart, either way.
  constexpr Time kCopyingTime = 2 * kSecond;
  std::vector<Resolved> frames;
  const Stack stack = symbols_.frames_at(module, address);
  for (const StackFrame& frame : std::views::reverse(stack)) {
    const Time age = frame.file.empty() ? 0 : time_since_change(module) - kCopyingTime;
    frames.push_back({frame, source_of(frame, age)});
  }
  return frames;
}

std::vector<FrameResolver::Resolved> FrameResolver::python_frames(const StackFrame& frame) {
  const Time age = settings_.clock.now();
  std::vector<Resolved> frames;
  if (is_inductor_module(frame.file) && frame.function != "<module>") {
    for (const InductorLines::ModelFrame& model : inductor_.behind(frame.file, frame.line)) {
      frames.push_back({model, source_of(model, age)});
      // The cache also serves a model whose file has been edited since, and has the old lines.
      const std::string& now = frames.back().source;
      if (is_user_file(model.file) && (now.empty() || !model.source.starts_with(now))) {
        frames.clear();
        break;
      }
    }
  }
  frames.push_back({frame, source_of(frame, age)});
  return frames;
}

void FrameResolver::resolve(Batch& batch) {
  Interner strings;
  const auto string = [&](const std::string& text) { return strings.intern(batch.strings, text); };
  for (CallFrame frame : std::exchange(batch.frames, {})) {
    if (is_operator(frame)) {
      batch.frames.push_back(frame);
      continue;
    }
    const std::uint64_t address = frame.address;
    for (const Resolved& part : frame.kind == CallFrameKind::kNative
                                    ? native_frames(batch.strings[frame.module], address)
                                    : python_frames({batch.strings[frame.function],
                                                     batch.strings[frame.file], frame.line})) {
      frame.address = part.function.empty() ? address : 0;
      frame.function = string(part.function);
      frame.file = string(part.file);
      frame.line = part.line;
      frame.module = string(part.module);
      frame.source = settings_.keeps_source ? string(part.source) : 0;
      batch.frames.push_back(frame);
    }
  }
}

}  // namespace warptrace
