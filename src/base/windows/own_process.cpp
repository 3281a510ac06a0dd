#include "base/own_process.h"

#include "base/unicode.h"
#include "base/windows/win32.h"

// The C runtime's own splitting, as for wmain. CommandLineToArgvW would load the whole shell.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __wgetmainargs(int* count, wchar_t*** arguments, wchar_t*** environment,
                              int expands_wildcards, int* mode);

namespace warptrace {

// main's own are in the ANSI code page, which loses most characters.
std::vector<std::string> program_arguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  int mode = 0;
  wchar_t** wide = nullptr;
  wchar_t** variables = nullptr;
  __wgetmainargs(&count, &wide, &variables, 0, &mode);
  std::vector<std::string> arguments;
  for (int at = 1; at < count; ++at) arguments.push_back(to_utf8(wide[at]));
  return arguments;
}

void set_environment(const char* name, const std::string& value) {
  SetEnvironmentVariableW(to_wide(name).c_str(), value.empty() ? nullptr : to_wide(value).c_str());
}

}  // namespace warptrace
