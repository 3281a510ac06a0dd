#pragma once

#include <cstdint>

#include "base/windows/win32.h"
#include "symbols/stack_frame.h"

namespace warptrace {

// dbghelp's view of a process, which reads PDB files. It is loaded only here, so that a program's
// own copy is not disturbed until there is something to report.
class SymbolSession {
 public:
  // Throws Error if there is no dbghelp.
  explicit SymbolSession(HANDLE process);
  SymbolSession(const SymbolSession&) = delete;
  SymbolSession& operator=(const SymbolSession&) = delete;
  ~SymbolSession();

  StackFrame describe(std::uint64_t instruction) const;

  // Of a thread that is stopped.
  Stack walk(HANDLE thread) const;

 private:
  HANDLE process_ = nullptr;
};

}  // namespace warptrace
