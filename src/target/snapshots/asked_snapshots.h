#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "target/snapshots/exchange.h"
#include "target/snapshots/recorded_job.h"
#include "target/snapshots/stall_watch.h"

namespace warptrace {

// Serves `warptrace snapshot`. Nothing that goes wrong with one stops the recording.
class AskedSnapshots {
 public:
  struct Settings {
    std::string folder;
    bool keeps = false;
    bool standby = false;
  };

  // Without a file, it can only refuse.
  AskedSnapshots(Settings settings, RecordedJob& job, RecordingFile* file, const StallWatch& watch)
      : settings_(std::move(settings)), job_(job), file_(file), watch_(watch) {}

  // For each of the file's batches.
  void observe(const Batch& batch);
  // Every few milliseconds. With `is_last`, all are served with what there is.
  void serve(bool is_last);

  // The file must keep all from here on.
  Time held_from() const;

 private:
  struct Look {
    explicit Look(const std::string& stem) : request(stem) {}

    SnapshotRequest request;
    Time asked = 0;
    Time length = 0;
    std::optional<Interval> span;  // unknown while the processes wake up
    std::optional<ThreadDump> threads;
  };

  void take_requests();
  void begin(Look& look);
  bool advance(Look& look, bool is_last);
  void deliver(Look& look, Interval span, const ThreadDump& threads);

  Settings settings_;
  RecordedJob& job_;
  RecordingFile* file_;
  const StallWatch& watch_;
  std::map<std::string, Look> looks_;  // by the stem of their files
  Time next_poll_ = 0;
  bool is_tracing_ = !settings_.standby;
  std::set<SourceId> awake_;
  std::optional<Time> traced_from_;  // under --standby, while it is on
};

}  // namespace warptrace
