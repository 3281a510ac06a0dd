#include "base/paths.h"

#include <algorithm>

#include "base/file.h"
#include "base/native_path.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::vector<std::string> names_in(const std::string& folder, std::error_code& error) {
  std::vector<std::string> names;
  for (fs::directory_iterator entry(native(folder), error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    names.push_back(utf8(entry->path().filename()));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::string parent_path(const std::string& path) { return utf8(native(path).parent_path()); }

std::string file_name(const std::string& path) { return utf8(native(path).filename()); }

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(native(path), ignored);
}

bool is_directory(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(native(path), ignored);
}

std::vector<std::string> list_directory(const std::string& path) {
  std::error_code ignored;
  return names_in(path, ignored);
}

std::vector<std::string> read_directory(const std::string& path) {
  std::error_code error;
  std::vector<std::string> names = names_in(path, error);
  // A folder may let its names be read, but not its files be looked at.
  if (!error && !names.empty()) std::ignore = fs::symlink_status(native(concat(path, "/.")), error);
  if (error) throw FileError("read the folder", path, error);
  return names;
}

std::vector<std::string> find_paths(const std::string& root, std::string_view pattern) {
  std::vector<std::string> paths = {root};
  for (const std::string_view part : split(pattern, '/')) {
    std::vector<std::string> deeper;
    for (const std::string& folder : paths) {
      if (!contains(part, "*")) {
        deeper.push_back(concat(folder, "/", part));
        continue;
      }
      for (const std::string& name : list_directory(folder + "/")) {
        if (matches_wildcard(name, part)) deeper.push_back(concat(folder, "/", name));
      }
    }
    paths = std::move(deeper);
  }
  std::erase_if(paths, [](const std::string& path) { return !path_exists(path); });
  return paths;
}

bool remove_path(const std::string& path) {
  std::error_code error;
  return fs::remove_all(native(path), error) > 0 && !error;
}

}  // namespace warptrace
