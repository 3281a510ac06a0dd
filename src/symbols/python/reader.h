#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "symbols/python/layout.h"
#include "symbols/stack_frame.h"

namespace warptrace::python {

// A frame as the interpreter has it.
struct RawFrame {
  Address address = 0;
  Address code = 0;
  std::int32_t offset = 0;  // of its instruction, in bytes
};

// A copy of what names a code object's lines. The object itself may be freed at any time.
struct Code {
  std::string file;
  std::string function;
  std::string line_table;
  std::int32_t first_line = 0;

  std::uint64_t hash() const;
};

// Reads frames straight from an interpreter's memory, without its lock and without calling it.
// A thread may read its own, which stand still meanwhile. Another process's may change in mid-read,
// and what does not add up is refused.
class Reader {
 public:
  // The innermost frames are kept.
  static constexpr std::size_t kMaxDepth = 256;

  enum class End : std::uint8_t { kAtStop, kAtRoot, kTooDeep, kTorn };

  Reader(const Runtime& runtime, Memory memory) : runtime_(runtime), memory_(memory) {}

  const Layout& layout() const { return runtime_.layout; }

  // Of a PyThreadState. 0 if it runs no Python code.
  Address top_frame(Address thread) const {
    const Address frame = memory_.value(thread + layout().thread.frame);
    const std::uint32_t inner = layout().thread.frame_in_cframe;
    return inner == kAbsent || frame == 0 ? frame : memory_.value(frame + inner);
  }

  // Appends the frames from `frame` outwards, up to `stop` but without it.
  End walk(Address frame, Address stop, std::vector<RawFrame>& frames) const;

  struct StackOutline {
    std::uint64_t fingerprint =
        0;                    // the same only for the same stack; 0 if there is none to be had
    std::int32_t offset = 0;  // as RawFrame's, of the innermost
  };
  // For the calling thread's frames only. It takes a fraction of the time of a walk.
  StackOutline outline_own_stack(Address frame) const;

  // With its address, this tells a code object from all earlier ones there. 0 before 3.12.
  std::uint32_t version_of(Address code) const {
    const std::uint32_t version = layout().code.version;
    return version == kAbsent ? 0 : memory_.value<std::uint32_t>(code + version);
  }

  // It changes if the code object is replaced, unless the new one's parts get the same addresses.
  std::uint64_t outline_of(Address code) const;

  // Reuses the memory of `copy`. False if it cannot be read.
  bool read_code(Address code, Code& copy) const;

  // Nothing for a frame that the interpreter has made for its own use.
  std::optional<StackFrame> describe(const Code& code, std::int32_t offset) const;

 private:
  std::int32_t offset_in(Address frame, Address code) const;
  bool read_bytes(Address object, std::string& bytes) const;
  bool read_text(Address object, std::string& text) const;

  Runtime runtime_;
  Memory memory_;
};

}  // namespace warptrace::python
