// Between our UTF-8 paths and the standard library's, for src/base alone.
#pragma once

#include <filesystem>
#include <string>

namespace warptrace {

namespace fs = std::filesystem;

inline fs::path native(const std::string& path) {
  return {std::u8string(path.begin(), path.end())};
}

inline std::string utf8(const fs::path& path) {
  const std::u8string text = path.generic_u8string();
  return {text.begin(), text.end()};
}

}  // namespace warptrace
