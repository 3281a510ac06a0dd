// What `warptrace-agent debug` answers on stdout, encoded.
//
//   debug survey                    DebugSurvey
//   debug examine PROGRAM           ProgramSurvey
//   debug locate LIMIT PROGRAM...   Located, from one more run of at most LIMIT nanoseconds
//   debug watch PROGRAM...          nothing: on Windows, it records a crash in host code
#pragma once

#include <string>
#include <tuple>

#include "protocol/codec.h"
#include "symbols/device_code.h"
#include "symbols/fault_site.h"

namespace warptrace {

struct DebugTool {
  std::string path;     // "" if there is none that runs
  std::string version;  // "13.0 on GDB 14.2"
};

enum class WslDebugging : std::uint8_t { kNotWsl, kOn, kOff, kUnreadable };

struct DebugSurvey {
  DebugTool debugger;
  DebugTool server;
  WslDebugging wsl = WslDebugging::kNotWsl;
};

struct ProgramSurvey {
  std::string path;  // whole, or "" if it is not there
  bool is_script = false;
  DeviceCode device_code = DeviceCode::kUnseen;
};

struct Located {
  FaultSite site;
  std::string failure;  // why there is none
};

inline auto fields(DebugTool& it) { return std::tie(it.path, it.version); }
inline auto fields(DebugSurvey& it) { return std::tie(it.debugger, it.server, it.wsl); }
inline auto fields(ProgramSurvey& it) { return std::tie(it.path, it.is_script, it.device_code); }
inline auto fields(StackFrame& it) { return std::tie(it.function, it.file, it.line, it.module); }
inline auto fields(FaultSite& it) {
  return std::tie(it.kernel, it.detail, it.block, it.thread, it.stack, it.source);
}
inline auto fields(Located& it) { return std::tie(it.site, it.failure); }

}  // namespace warptrace
