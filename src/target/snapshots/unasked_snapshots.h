#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "protocol/record_request.h"
#include "target/snapshots/recorded_job.h"
#include "target/snapshots/stall_watch.h"

namespace warptrace {

// Saves the flight recorder's stretch when the job stalls or falls silent. A silence is saved while
// it lasts, and once more under the same name if it ends, so that the file holds all of it.
class UnaskedSnapshots {
 public:
  UnaskedSnapshots(const RecordRequest& request, RecordedJob& job, const RecordingFile& file,
                   StallWatch& watch)
      : request_(request), job_(job), file_(file), watch_(watch) {}

  // One that is over.
  void notice(const Stall& stall);
  // Every few milliseconds.
  void watch(bool is_last);

  // The file must keep all from here on.
  Time held_from() const { return current_ && current_->stall ? current_->from : kept_from_; }

 private:
  // Ranks that wait for each other stall together, and get one file.
  struct Episode {
    Time from = 0;
    std::optional<ThreadDump> threads;
    std::set<SourceId> hung;
    std::optional<Stall> stall;  // once work has resumed
    Time resumed = kForever;
    std::uint32_t number = 0;  // of its snapshot, once it has one
  };

  Episode& current();
  void follow(const std::vector<Stall>& silences);
  void learn();
  std::uint32_t number_for(const Stall& stall);
  void save(Episode& episode, const Stall& stall);

  const RecordRequest& request_;
  RecordedJob& job_;
  const RecordingFile& file_;
  StallWatch& watch_;
  std::optional<Episode> current_;
  std::vector<Episode> hangs_;  // saved, and still going on
  Time kept_from_ = kForever;   // before the newest chunks, which may have ended a stall
  std::uint32_t saved_ = 0;
  Time next_lesson_ = 0;
  Time learned_at_ = 0;
  std::uint64_t lesson_bytes_ = 16 << 20;
};

}  // namespace warptrace
