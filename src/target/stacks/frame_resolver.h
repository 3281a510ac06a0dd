#pragma once

#include <vector>

#include "symbols/native/symbolizer.h"
#include "target/stacks/inductor_lines.h"
#include "target/stacks/source_files.h"
#include "trace/batch.h"
#include "trace/spool.h"

namespace warptrace {

// Completes frames with what only the files of this machine tell, so that a recording reads the
// same on any other: native names and lines, the model's lines behind Inductor's code, and the text
// of the user's lines.
class FrameResolver {
 public:
  explicit FrameResolver(const CaptureSettings& settings) : settings_(settings) {}

  void resolve(Batch& batch);

  Symbolizer& symbolizer() { return symbols_; }
  // The text of a frame's line, if it is the user's and has not been edited during the run; or "".
  std::string source_of_running(const StackFrame& frame) {
    return settings_.keeps_source ? source_of(frame, settings_.clock.now()) : "";
  }

 private:
  struct Resolved : StackFrame {
    std::string source;
  };

  // The outermost first.
  std::vector<Resolved> native_frames(const std::string& module, std::uint64_t address);
  std::vector<Resolved> python_frames(const StackFrame& frame);
  std::string source_of(const StackFrame& frame, Time age);

  const CaptureSettings& settings_;
  Symbolizer symbols_;
  InductorLines inductor_;
  SourceFiles sources_;
};

}  // namespace warptrace
