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
  // Of one file, as if a process had loaded it at kFileBase.
  explicit SymbolSession(const std::string& path);
  static constexpr std::uint64_t kFileBase = 0x10000000;
  SymbolSession(const SymbolSession&) = delete;
  SymbolSession& operator=(const SymbolSession&) = delete;
  ~SymbolSession();

  StackFrame describe(std::uint64_t instruction) const;

  // Of a thread that is stopped.
  Stack walk(HANDLE thread) const;

 private:
  void initialize(HANDLE process, const std::wstring& program, bool with_its_modules);

  HANDLE process_ = nullptr;
};

}  // namespace warptrace
