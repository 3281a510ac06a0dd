#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "target/stacks/thread_dump.h"
#include "trace/recording_file.h"

namespace warptrace {

struct DumpedProcess {
  std::uint32_t pid = 0;
  Time time = 0;
  std::vector<DumpedThread> threads;
};

using ThreadDump = std::vector<DumpedProcess>;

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
  // Writes what the recorder holds back, and returns what makes a snapshot of `span` from its file.
  virtual SnapshotCut cut(std::string_view reason, Interval span, const ThreadDump& threads) = 0;
};

}  // namespace warptrace
