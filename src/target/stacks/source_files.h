#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/nanoseconds.h"

namespace warptrace {

// The text of lines in the user's files. Each file is read once, when it is first asked for.
class SourceFiles {
 public:
  // Without its indentation. "" if the file cannot be read, or was changed in the last `age`: the
  // program would then be running other text.
  std::string line(const std::string& path, std::uint32_t number, Time age);

 private:
  std::map<std::string, std::vector<std::string>> lines_by_path_;
  std::size_t bytes_ = 0;
};

}  // namespace warptrace
