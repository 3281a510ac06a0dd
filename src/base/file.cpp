#include "base/file.h"

#include <array>

#include "base/text.h"

namespace warptrace {
namespace {

std::string fix_for(std::error_code code) {
  if (code == std::errc::no_such_file_or_directory) return "Check the path.";
  if (code == std::errc::is_a_directory) return "Name a file, not a folder.";
  if (code == std::errc::permission_denied) return "Check its permissions, or use another path.";
  if (code == std::errc::read_only_file_system) return "Use a path on a writable disk.";
  if (code == std::errc::no_space_on_device) return "Free some space, or use another disk.";
  if (code == std::errc::file_too_large) return "Raise the file size limit (ulimit -f).";
  return {};
}

}  // namespace

FileError::FileError(std::string_view action, std::string_view path, std::error_code code)
    : Error(concat("cannot ", action, " ", path, ": ", code.message()), fix_for(code)),
      code_(code) {}

std::string read_file(const std::string& path) {
  File file(path, File::Mode::kRead);
  std::string content;
  std::array<char, 4096> buffer{};
  while (const std::size_t count = file.read(buffer)) content.append(buffer.data(), count);
  return content;
}

}  // namespace warptrace
