#include "symbols/windows/symbol_session.h"

#include <dbghelp.h>

#include <array>

#include "base/error.h"
#include "base/library.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

constexpr std::size_t kDeepest = 192;
constexpr DWORD kLongestName = 2000;

template <class Function>
Function* from_dbghelp(const char* name) {
  static const Library library("dbghelp.dll");
  Function* function = nullptr;
  if (!library.bind(function, name)) throw Error(concat("dbghelp.dll has no ", name));
  return function;
}
#define DBGHELP(name) from_dbghelp<decltype(name)>(#name)

}  // namespace

SymbolSession::SymbolSession(HANDLE process) {
  const std::wstring program = read_wide([process](wchar_t* path, DWORD size) {
    return QueryFullProcessImageNameW(process, 0, path, &size) != 0 ? size : 0;
  });
  initialize(process, program, true);
}

SymbolSession::SymbolSession(const std::string& path) {
  const std::wstring file = to_wide(replace_all(path, "/", "\\"));
  initialize(GetCurrentProcess(), file, false);
  DBGHELP(SymLoadModuleExW)(process_, nullptr, file.c_str(), nullptr, kFileBase, 0, nullptr, 0);
}

void SymbolSession::initialize(HANDLE process, const std::wstring& program, bool with_its_modules) {
  // dbghelp tells its clients apart by their handles.
  DuplicateHandle(GetCurrentProcess(), process, GetCurrentProcess(), &process_, 0, FALSE,
                  DUPLICATE_SAME_ACCESS);
  DBGHELP(SymSetOptions)
  (SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_DEFERRED_LOADS | SYMOPT_FAIL_CRITICAL_ERRORS);
  // A PDB that was copied along with its program is not at the path that the program names.
  const std::wstring folders = program.substr(0, program.rfind(L'\\')) + L";.;" +
                               to_wide(environment("_NT_ALTERNATE_SYMBOL_PATH"));
  DBGHELP(SymInitializeW)(process_, folders.c_str(), with_its_modules ? TRUE : FALSE);
}

SymbolSession::~SymbolSession() {
  try {
    DBGHELP(SymCleanup)(process_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): then there is nothing to clean up
  }
  CloseHandle(process_);
}

StackFrame SymbolSession::describe(std::uint64_t instruction) const {
  StackFrame frame;
  struct {
    SYMBOL_INFOW info;
    std::array<wchar_t, kLongestName> rest_of_name;
  } symbol{.info = {.SizeOfStruct = sizeof(SYMBOL_INFOW), .MaxNameLen = kLongestName}};
  DWORD64 past_symbol = 0;
  if (DBGHELP(SymFromAddrW)(process_, instruction, &past_symbol, &symbol.info) != 0)
    frame.function = to_utf8(symbol.info.Name);

  IMAGEHLP_LINEW64 line{.SizeOfStruct = sizeof line};
  DWORD past_line = 0;
  if (DBGHELP(SymGetLineFromAddrW64)(process_, instruction, &past_line, &line) != 0) {
    frame.file = to_utf8(line.FileName);
    frame.line = line.LineNumber;
  }

  IMAGEHLP_MODULEW64 module{.SizeOfStruct = sizeof module};
  if (DBGHELP(SymGetModuleInfoW64)(process_, instruction, &module) != 0) {
    frame.module = file_name(to_utf8(module.ImageName));
    // With exports alone, the nearest one is seldom the function that the address is in.
    if (module.SymType == SymExport && past_symbol > 512) frame.function.clear();
  }
  return frame;
}

Stack SymbolSession::walk(HANDLE thread) const {
  CONTEXT context{.ContextFlags = CONTEXT_FULL};
  if (GetThreadContext(thread, &context) == 0) return {};
  STACKFRAME64 frame{.AddrPC = {.Offset = context.Rip, .Mode = AddrModeFlat},
                     .AddrFrame = {.Offset = context.Rbp, .Mode = AddrModeFlat},
                     .AddrStack = {.Offset = context.Rsp, .Mode = AddrModeFlat}};
  Stack stack;
  while (stack.size() < kDeepest &&
         DBGHELP(StackWalk64)(IMAGE_FILE_MACHINE_AMD64, process_, thread, &frame, &context, nullptr,
                              DBGHELP(SymFunctionTableAccess64), DBGHELP(SymGetModuleBase64),
                              nullptr) != 0 &&
         (frame.AddrPC.Offset != 0 || stack.empty())) {
    stack.push_back(describe(frame.AddrPC.Offset - (stack.empty() ? 0 : 1)));
  }
  return stack;
}

}  // namespace warptrace
