#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace warptrace {

// What some files were when they were opened, so that no answer mixes two runs.
class FileVersions {
 public:
  explicit FileVersions(const std::vector<std::string>& paths = {});

  // Throws Error if a name now leads to another file, or the file has changed.
  void require_unchanged() const;

 private:
  struct Version {
    explicit Version(std::string name);
    bool operator==(const Version&) const = default;

    std::string path;
    std::string real;
    std::uintmax_t size;
    std::filesystem::file_time_type changed;
  };

  std::vector<Version> versions_;
};

}  // namespace warptrace
