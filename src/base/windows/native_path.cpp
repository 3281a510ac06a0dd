// GCC 12's library throws on some valid UTF-8, follows no links here, and takes \\server\share for
// a folder of the current drive. So Windows itself is asked.
#include "base/native_path.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/windows/handle.h"

namespace warptrace {

fs::path native(const std::string& path) { return to_wide(path); }

std::string utf8(const fs::path& path) { return replace_all(to_utf8(path.native()), "\\", "/"); }

std::string real_path(const std::string& path) {
  if (path.empty()) return path;
  const Handle file = look_at(path);
  const std::string found = utf8(read_wide([&](wchar_t* buffer, DWORD size) {
    return GetFinalPathNameByHandleW(file.get(), buffer, size, 0);
  }));
  if (found.starts_with("//?/UNC/")) return "/" + found.substr(7);
  if (found.starts_with("//?/")) return found.substr(4);
  return utf8(read_wide([&](wchar_t* buffer, DWORD size) {
    return GetFullPathNameW(to_wide(path).c_str(), size, buffer, nullptr);
  }));
}

}  // namespace warptrace
