#pragma once

#include <optional>

#include "base/library.h"
#include "symbols/python/reader.h"

namespace warptrace::python {

// The CPython in this process.
class OwnInterpreter {
 public:
  // Nothing if there is none. Throws Error as find_runtime().
  static std::optional<OwnInterpreter> find();

  const Reader& reader() const { return reader_; }
  const LoadedModule& module() const { return module_; }

  // The calling thread's innermost frame, or 0.
  Address top_frame() const {
    void* thread = is_ending() ? nullptr : this_thread_();
    return thread == nullptr ? 0 : reader_.top_frame(reinterpret_cast<Address>(thread));
  }

  // From then on, it frees the frames of threads that still run.
  bool is_ending() const { return is_finalizing_() != 0; }

  // The calling thread's.
  Stack stack() const;

 private:
  explicit OwnInterpreter(const Runtime& runtime) : reader_(runtime, Memory()) {}

  Reader reader_;
  LoadedModule module_;
  void* (*this_thread_)() = nullptr;
  int (*is_finalizing_)() = nullptr;
};

}  // namespace warptrace::python
