#include "base/system.h"

#include <chrono>

#include "base/text.h"

namespace warptrace {

std::vector<std::string> environment_paths(const char* name) {
  const std::string value = environment(name);
  const std::vector<std::string_view> entries = split(value, kWindows ? ';' : ':');
  return {entries.begin(), entries.end()};
}

Time wall_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace warptrace
