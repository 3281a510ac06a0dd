#pragma once

#include <string>
#include <string_view>

#include "base/paths.h"

namespace warptrace {

// A new folder that only this user can enter, removed with its contents on destruction.
class TemporaryDirectory {
 public:
  // Its name starts with `prefix`. Throws FileError.
  explicit TemporaryDirectory(std::string_view prefix = "warptrace-");
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { remove_path(path_); }

  const std::string& path() const { return path_; }

  // Where such folders go.
  static std::string root();

 private:
  std::string path_;
};

}  // namespace warptrace
