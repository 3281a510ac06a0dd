#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "debug/live/gdb_commands.h"

namespace warptrace {

// An IDE believes that the debugger, the program, its sources and its terminal are all on its own
// machine. This rewrites the lines between them so that it may. Each direction has its own thread.
class MiFilter {
 public:
  struct Hooks {
    std::function<ProgramLoading(const std::string& program)> prepare;  // may throw Error
    std::function<void(const std::string& path)> use_terminal;
    std::function<void(std::string_view line)> answer;  // to the IDE
  };

  MiFilter(Hooks hooks, bool debugger_is_remote, SourceMirror mirror)
      : hooks_(std::move(hooks)),
        debugger_is_remote_(debugger_is_remote),
        mirror_(std::move(mirror)) {}

  // Both take one line without its end, and return any number of whole lines.
  std::string to_debugger(std::string_view line);
  std::string to_ide(std::string_view line);

 private:
  std::string load(std::string_view token, const std::string& program);

  Hooks hooks_;
  bool debugger_is_remote_;
  std::mutex mutex_;
  SourceMirror mirror_;
};

}  // namespace warptrace
