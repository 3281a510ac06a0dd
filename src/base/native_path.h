// Between our UTF-8 paths, with "/" between their parts, and the standard library's.
#pragma once

#include <filesystem>
#include <string>

namespace warptrace {

namespace fs = std::filesystem;

fs::path native(const std::string& path);
std::string utf8(const fs::path& path);

}  // namespace warptrace
