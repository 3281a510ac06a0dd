#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/paths.h"

namespace warptrace {

// A new folder that only this user can enter, removed with its contents on destruction. If a signal
// ends the process first, the next one to be made clears it away. It starts with one hidden file.
class TemporaryDirectory {
 public:
  // `purpose` becomes part of its name. Throws FileError.
  explicit TemporaryDirectory(std::string_view purpose = "");
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { remove(); }

  const std::string& path() const { return path_; }

  // Where such folders go.
  static std::string root();

 private:
  static std::string make(std::string_view prefix);
  void remove();

  std::string path_;
  std::optional<File> lock_;
};

}  // namespace warptrace
