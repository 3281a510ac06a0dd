#include "base/whole_files.h"

#include <mutex>

#include "base/file.h"
#include "base/paths.h"
#include "base/windows/handle.h"

namespace warptrace {
namespace {

std::mutex doomed_mutex;
std::wstring doomed_path;

BOOL WINAPI remove_and_end(DWORD /*event*/) {
  const std::lock_guard lock(doomed_mutex);
  if (!doomed_path.empty()) DeleteFileW(doomed_path.c_str());
  return FALSE;
}

}  // namespace

void remove_if_interrupted(const std::string& path) {
  {
    const std::lock_guard lock(doomed_mutex);
    doomed_path = to_wide_path(path);
  }
  SetConsoleCtrlHandler(remove_and_end, path.empty() ? FALSE : TRUE);
}

bool is_regular_file(const std::string& path) {
  // Opening a named pipe would take its one connection.
  if (path.starts_with(R"(\\.\)") || path.starts_with("//./")) return false;
  const Handle file = look_at(path);
  return file.is_open() && !is_directory(path) && GetFileType(file.get()) == FILE_TYPE_DISK;
}

bool is_same_file(const std::string& first, const std::string& second) {
  const std::string identity = identity_of(look_at(first).get());
  return !identity.empty() && identity == identity_of(look_at(second).get());
}

void move_file(const std::string& from, const std::string& to) {
  if (MoveFileExW(to_wide_path(from).c_str(), to_wide_path(to).c_str(),
                  MOVEFILE_REPLACE_EXISTING) == 0) {
    throw FileError("write", to, last_error());
  }
}

}  // namespace warptrace
