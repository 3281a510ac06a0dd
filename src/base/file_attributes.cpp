#include "base/file_attributes.h"

#include <array>

#include "base/file.h"
#include "base/native_path.h"
#include "base/system.h"

namespace warptrace {

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(native(path), error);
  if (error) throw FileError("make the folder", path, error);
}

bool is_executable(const std::string& path) {
  if (kWindows) {
    std::array<char, 4> bytes{};
    const std::string_view start(bytes.data(), File(path, File::Mode::kRead).read(bytes));
    return start.starts_with("#!") || start == "\177ELF";
  }
  std::error_code ignored;
  return (fs::status(native(path), ignored).permissions() & fs::perms::owner_exec) !=
         fs::perms::none;
}

void set_executable(const std::string& path, bool executable) {
  if (kWindows) return;
  std::error_code error;
  fs::permissions(native(path), fs::perms::owner_exec,
                  executable ? fs::perm_options::add : fs::perm_options::remove, error);
  if (error) throw FileError("set the permissions of", path, error);
}

void touch(const std::string& path) {
  std::error_code ignored;
  fs::last_write_time(native(path), fs::file_time_type::clock::now(), ignored);
}

Time time_since_change(const std::string& path) {
  std::error_code error;
  const fs::file_time_type changed = fs::last_write_time(native(path), error);
  return error ? 0 : std::chrono::nanoseconds(fs::file_time_type::clock::now() - changed).count();
}

}  // namespace warptrace
