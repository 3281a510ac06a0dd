#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/batch_sink.h"
#include "trace/interner.h"
#include "trace/trace.h"

namespace warptrace {

// Merges batches, of any sources and in any order of time, into a Trace.
class TraceBuilder : public BatchSink {
 public:
  TraceBuilder() = default;
  // For the next piece of a recording. Processes, devices, streams, threads and frames get the
  // indices that they have in `earlier`.
  explicit TraceBuilder(const Trace& earlier);

  // Uses the batch as scratch space. A batch that has been added before is ignored.
  void add(Batch& batch) override;
  void note_skipped(SourceId source, Time last_time) override;
  Damage& damage() override { return trace_.damage; }

  // Roughly the memory that the trace takes so far.
  std::uint64_t bytes() const;

  // They have the indices from 0 on, in the order in which their sources came.
  std::size_t process_count() const { return sources_.size(); }

  // Puts sources with different clocks on one, as align_clocks() says. `loaded` is the part of
  // their time that was read, counted from the origin.
  Trace finish(Interval loaded = kAllTime) &&;

 private:
  struct Source {
    std::uint32_t next_sequence = 0;
    std::map<std::int32_t, DeviceProperties> devices;  // by ordinal
    BatchTables<Vector> state;                         // only its state tables are used
    std::unordered_map<StackId, StackId> stacks;       // by its own ids
    StackId last_frame = 0;
  };

  Index process_for(SourceId source);
  void translate_indices(Batch& batch, Index process);

  // For the rows of shared tables. Each returns the row's index in the trace.
  Index merge(Stream stream, Index process);
  Index merge(Thread thread, Index process);
  Index merge(const Work& work, Index process);

  // For the rows of description tables.
  void describe(const Identity& identity, Index process);
  void describe(const Property& property, Index process);
  void describe(const Notice& notice, Index process);
  void describe(const DeviceProperties& device, Index process);
  void describe(CallFrame frame, Index process);

  // For the rows of state tables, as a source's last batch had them.
  void add_unfinished(const Operation& running, Time end_of_life);
  void add_unfinished(Range open, Time end_of_life);

  static void translate_stacks(Batch& batch, const Source& source);
  void add_events(Batch& batch, Process& process);
  void add_unfinished();
  void resolve_devices();
  void resolve_green_contexts();
  void repair_time_zero();
  void align();
  bool adopt_excerpts();
  bool advance(Index process, const Batch& batch);
  StringId intern(std::string_view text);

  TraceDraft trace_;
  std::vector<Source> sources_;  // beside trace_.processes
  std::map<SourceId, Index> process_by_source_;
  std::map<std::tuple<Index, std::uint32_t, std::uint32_t, std::int32_t>, Index> stream_by_key_;
  std::map<std::pair<Index, std::uint64_t>, Index> thread_by_key_;
  std::map<std::pair<StringId, StringId>, std::size_t> notice_by_key_;
  std::uint64_t string_bytes_ = 0;
  Interner strings_;
  Interner works_;
  Interner frames_;
};

}  // namespace warptrace
