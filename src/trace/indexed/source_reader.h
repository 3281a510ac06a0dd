#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "trace/batch_sink.h"
#include "trace/indexed/chunk_index.h"
#include "trace/state/live_memory.h"
#include "trace/state/source_facts.h"

namespace warptrace {

// Reads windows of one source's chunks. All times are on that source's clock. The steps of a window
// are add_window(), add_lead_in() and finish(), and it numbers their batches from 0.
class SourceReader {
 public:
  // Reads what describes the source, from its last keyframe on.
  SourceReader(ChunkIndex& index, ChunkIndex::Source& source);

  const Identity& identity() const { return facts_.identity(); }
  const std::vector<ChunkIndex::Entry>& entries() const { return source_.entries; }
  // Where its file starts, if that is after its beginning.
  std::optional<Time> traced_from() const;

  // Its descriptions, the memory that it holds as the window starts, and the events that reach into
  // it.
  void add_window(Interval window, BatchSink& sink);
  // When the first of the window's operations was launched, or the window's start if that is
  // earlier.
  Time first_launch();
  // The host's events from `time` up to the window. If `is_brief`, only the launches and their
  // ranges.
  void add_lead_in(Time time, bool is_brief, BatchSink& sink);
  // Those of the calls so far that lie in chunks of their own, as in a converted trace.
  void add_event_records(BatchSink& sink);
  // If it ended as an allocation failed, after the window: that, and who held the memory then.
  void add_final_failure(BatchSink& sink);
  // What was under way at its end.
  void finish(BatchSink& sink);

 private:
  using Entry = ChunkIndex::Entry;

  void learn_facts();
  // Of the chunks before entry `end`.
  const LiveMemory& memory_before(std::size_t end);
  std::size_t first_entry_after(Time time) const;
  void fold_memory(LiveMemory& memory, std::size_t first, Time time);
  void note_launches();
  void send(Batch& batch, BatchSink& sink);

  ChunkIndex& index_;
  ChunkIndex::Source& source_;
  SourceFacts facts_;
  Time last_time_ = -kForever;
  LiveMemory memory_;
  std::size_t memory_end_ = 0;  // the entries that `memory_` has taken in
  Batch batch_;
  std::map<const Entry*, Interval>
      recorded_ids_;  // in the chunks without times, once they are read

  // Of the window that is being read.
  Interval window_;
  std::uint32_t next_sequence_ = 0;
  Time lead_in_start_ = 0;
  std::optional<std::uint32_t> oldest_call_;     // its correlation id
  std::vector<std::uint32_t> early_operations_;  // the ids that may be older than that
  std::vector<Time> early_launches_;
  Interval call_ids_;  // from the least correlation id to the greatest
};

}  // namespace warptrace
