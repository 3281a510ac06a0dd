// Where CPython keeps its threads, frames and code objects. The numbers are byte offsets.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "symbols/memory.h"

namespace warptrace::python {

// What a version or a platform does not have, or has in a place that we do not know.
constexpr std::uint32_t kAbsent = UINT32_MAX;

struct Layout {
  std::uint32_t minor = 0;  // of version 3

  struct {
    std::uint32_t first_interpreter = 0;
    std::uint32_t gil_holder = kAbsent;  // up to 3.11
  } runtime;
  struct {
    std::uint32_t first_thread = 0;
    std::uint32_t is_collecting = kAbsent;
    std::uint32_t gil_holder = kAbsent;  // from 3.12
  } interpreter;
  struct {
    std::uint32_t next = 8;
    std::uint32_t frame = 0;
    std::uint32_t frame_in_cframe = kAbsent;  // if `frame` points to a _PyCFrame
    std::uint32_t pthread = kAbsent;          // up to 3.10
    std::uint32_t tid = kAbsent;
  } thread;
  struct {
    std::uint32_t previous = 0;
    std::uint32_t code = 0;
    std::uint32_t instruction = 0;  // a number up to 3.10, and then a pointer
    std::uint32_t owner = kAbsent;
    std::uint32_t bytecode_copy = kAbsent;  // which of `code.copies` it runs
  } frame;
  struct {
    std::uint32_t file = 0;
    std::uint32_t name = 0;
    std::uint32_t first_line = 0;
    std::uint32_t line_table = 0;
    std::uint32_t bytecode = kAbsent;
    std::uint32_t version = kAbsent;
    std::uint32_t copies = kAbsent;  // free threads each have their own bytecode
  } code;
  struct {
    std::uint32_t type = 8;
    std::uint32_t length = 16;  // of a str or a bytes
    std::uint32_t bytes = 32;
    std::uint32_t text_state = 32;
    std::uint32_t text_kind_bit = 2;
    std::uint32_t ascii_text = 0;
    std::uint32_t other_text = 0;
  } object;
};

// The CPython in a process.
struct Runtime {
  Layout layout;
  Address state = 0;  // _PyRuntime
  Address code_type = 0;
};

// The address of an exported symbol, or 0.
using FindSymbol = std::function<Address(const char* name)>;

// Nothing if those are not CPython's symbols. Throws Error for a version or a build whose layout is
// not known.
std::optional<Runtime> find_runtime(const FindSymbol& find, const Memory& memory);

}  // namespace warptrace::python
