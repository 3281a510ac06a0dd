#pragma once

#include <optional>

#include "target/snapshots/asked_snapshots.h"
#include "target/snapshots/unasked_snapshots.h"

namespace warptrace {

// All of a recorder's snapshots. Where the recording goes to another machine, it keeps a copy of
// the last stretch here, to cut them from.
class Snapshots {
 public:
  // It refers to all its arguments. Throws Error.
  Snapshots(const RecordRequest& request, RecordedJob& job, const JobCard& card);

  // For each chunk, once the sink has it. Throws Error.
  void observe(std::string_view chunk);
  void note_death(SourceId source) { watch_.forget(source); }
  // Every few milliseconds, and with `is_last` as the job has ended.
  void work(bool is_last);

 private:
  RecordingFile* choose_file(const RecordRequest& request, const std::string& folder);

  std::optional<RecordingFile> copy_;
  RecordingFile* file_;
  StallWatch watch_;
  AskedSnapshots asked_;
  std::optional<UnaskedSnapshots> unasked_;
};

}  // namespace warptrace
