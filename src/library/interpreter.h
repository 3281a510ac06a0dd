// The few functions of CPython that the library calls. The module hands them over, so that one
// build serves every version without its headers.
#pragma once

#include "export/arrow_stream.h"

namespace warptrace {

// In the order of INTERPRETER_FUNCTIONS in python/warptrace/_native.py.
struct Interpreter {
  void* (*new_capsule)(void* pointer, const char* name, void (*destroy)(void* capsule));
  void* (*pointer_in_capsule)(void* capsule, const char* name);
  int (*take_gil)();
  void (*return_gil)(int state);
  void* (*save_thread)();
  void (*restore_thread)(void* thread);
  int (*take_interrupt)();
  void (*set_interrupt)();
};

// Once, before the following.
void attach_interpreter(const Interpreter& interpreter);

// For batches that take long. On Python's main thread, they are then made without the GIL, and
// Ctrl+C ends the stream before the next. Any other thread may outlive the interpreter, so it
// leaves the GIL alone.
NextBatch polite_to_python(NextBatch next, std::uint32_t main_thread);

// A PyCapsule, as __arrow_c_stream__ returns it.
void* stream_capsule(std::vector<Column> columns, NextBatch next);

}  // namespace warptrace
