#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "protocol/record_request.h"

namespace warptrace {

// Saves the snapshots that a flight recorder takes by itself beside its file, and tells the user:
// run.wtr gets run-stall-1.wtr and so on. It replaces no file of an earlier run, and never throws.
class StallFiles {
 public:
  explicit StallFiles(const RecordingFile& recording) : recording_(recording) {}

  void save(const UnaskedSnapshot& snapshot);
  // Those that have been saved.
  const std::map<std::uint32_t, std::string>& paths() const { return paths_; }

 private:
  std::string unused_path() const;

  const RecordingFile& recording_;
  std::map<std::uint32_t, std::string> paths_;  // by number
};

}  // namespace warptrace
