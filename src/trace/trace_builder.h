#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "trace/batch_sink.h"
#include "trace/interner.h"
#include "trace/trace.h"

namespace warptrace {

// Merges batches, of any sources and in any order of time, into a Trace.
class TraceBuilder : public BatchSink {
 public:
  // Uses the batch as scratch space. A batch that has been added before is ignored.
  void add(Batch& batch) override;
  void skip(SourceId source, std::uint32_t sequence, Time last_time) override;
  Damage& damage() override { return trace_.damage; }

  // Roughly the memory that the trace takes so far.
  std::uint64_t bytes() const;

  // Puts sources with different clocks on one, as align_clocks() says.
  Trace finish() &&;

 private:
  struct Source {
    std::uint32_t next_sequence = 0;
    std::map<std::int32_t, DeviceProperties> devices;  // by ordinal
    std::vector<Operation> running;
    std::vector<Range> open_ranges;
  };

  Index process_for(SourceId source);
  void translate_indices(Batch& batch, Index process);
  Index merge_stream(Stream stream, Index process);
  Index merge_thread(Thread thread, Index process);
  void add_descriptions(const Batch& batch, Index process);
  void add_events(Batch& batch, Process& process);
  void add_unfinished();
  void resolve_devices();
  void resolve_green_contexts();
  void mend_time_zero();
  void align();
  bool advance(Index process, std::uint32_t sequence);

  Trace trace_;
  std::vector<Source> sources_;  // beside trace_.processes
  std::map<SourceId, Index> process_by_source_;
  std::map<std::tuple<Index, std::uint32_t, std::uint32_t, std::int32_t>, Index> stream_by_key_;
  std::map<std::pair<Index, std::uint64_t>, Index> thread_by_key_;
  std::map<std::pair<StringId, StringId>, std::size_t> notice_by_key_;
  std::uint64_t string_bytes_ = 0;
  Interner strings_;
  Interner works_;
};

}  // namespace warptrace
