#pragma once

#include <cstdint>
#include <optional>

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

  void notice(const StallWatch::Stall& stall);
  // Every few milliseconds.
  void watch(bool is_last);

  // The file must keep all from here on.
  Time held_from() const { return episode_ && episode_->stall ? episode_->from : kept_from_; }

 private:
  struct Episode {
    Time from = 0;
    std::optional<ThreadDump> threads;
    std::optional<StallWatch::Stall> stall;  // once work has resumed
    Time resumed = kForever;
    bool has_hung = false;
    std::uint32_t number = 0;  // of its snapshot, once it has one
  };

  Episode& episode();
  void learn();
  void save(Episode& episode, const StallWatch::Stall& stall);

  const RecordRequest& request_;
  RecordedJob& job_;
  const RecordingFile& file_;
  StallWatch& watch_;
  std::optional<Episode> episode_;
  Time kept_from_ = kForever;  // before the newest chunks, which may have ended a stall
  std::uint32_t saved_ = 0;
  Time next_lesson_ = 0;
  Time learned_at_ = 0;
  Time calm_since_ = -kForever;
  std::uint64_t lesson_bytes_ = 16 << 20;
};

}  // namespace warptrace
