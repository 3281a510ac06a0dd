#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "target/stacks/thread_dump.h"
#include "trace/recording_file.h"
#include "trace/stall_property.h"

namespace warptrace {

struct DumpedProcess {
  std::uint32_t pid = 0;
  Time time = 0;
  std::vector<DumpedThread> threads;
};

using ThreadDump = std::vector<DumpedProcess>;

struct SnapshotPlan {
  std::string_view reason;  // as property::kSnapshot
  Interval span;
  ThreadDump threads;
  std::optional<RecordedStall> stall;
};

// What the takers of snapshots need from the recorder.
class RecordedJob {
 public:
  virtual ~RecordedJob() = default;

  virtual Time now() const = 0;
  virtual std::size_t live_process_count() const = 0;
  virtual ThreadDump dump_all_threads() = 0;
  // Under --standby.
  virtual void switch_tracing(bool on) = 0;
  virtual void note_tracing_from(Time time) = 0;
  // Writes what the recorder holds back, and returns what makes that snapshot from its file.
  virtual SnapshotCut cut(const SnapshotPlan& plan) = 0;
};

}  // namespace warptrace
