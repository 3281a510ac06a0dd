#pragma once

#include <string>
#include <string_view>
#include <vector>

// Paths are UTF-8 strings. Unless they say so, these do not throw for a missing or unreadable path.
namespace warptrace {

std::string parent_path(const std::string& path);
std::string file_name(const std::string& path);

// Absolute and with links followed, as far as the path exists.
std::string real_path(const std::string& path);

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);

// The names in a folder, sorted.
std::vector<std::string> list_directory(const std::string& path);

// The same for a folder that the user has named, which must not pass for empty. Throws FileError.
std::vector<std::string> read_directory(const std::string& path);

// The existing paths under `root` that match `pattern`, whose parts may hold `*`. Sorted.
std::vector<std::string> find_paths(const std::string& root, std::string_view pattern);

// Removes a file, or a folder and all that it holds. False if there was none, or it is still there.
bool remove_path(const std::string& path);

}  // namespace warptrace
