#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "trace/batch_builder.h"
#include "trace/batch_sink.h"

namespace warptrace {

// Turns one process of another tool's file into batches.
//
//   process.add(Call{start, end, id, process.thread(tid), process.string(name)});
//   process.close_events();  // then describe it: devices, stream kinds, thread names, notices
//   process.finish(...);
//
// Indices hold until the next add().
class ImportedProcess : public BatchBuilder {
 public:
  explicit ImportedProcess(BatchSink& sink) : BatchBuilder(new_source_id()), sink_(sink) {}

  void add(const Operation& operation);
  void add(const Call& call) { add_span(rows().calls, call); }
  void add(const Range& range) { add_span(rows().ranges, range); }
  void add(const Wait& wait) { add_span(rows().waits, wait); }
  void add(const Overhead& overhead) { add_span(rows().overheads, overhead); }
  // It never ends a batch, so indices still hold after it.
  void add(const CollectiveCall& call) { rows().collective_calls.push_back(call); }

  // These have no time range by which a reader could skip them, so they share no batch with spans.
  // They refer to their stream or thread by value.
  template <class Row>
  void add(Row row, const Stream& on) {
    row.stream = timeless_.stream(on);
    for_each_event_table(
        [&]<class Table, class Own>(Table /*table*/, std::vector<Own>& rows) {
          if constexpr (std::is_same_v<Own, Row>) rows.push_back(row);
        },
        timeless_.rows());
    flush_if_full(timeless_);
  }
  void add(EventRecord record, const Stream& on);
  void add(TensorAllocation tensor, const Stream& on, std::uint64_t thread_id);
  void add(GraphNode node, std::uint64_t thread_id);

  void close_events();

  bool has_operations() const { return has_operations_; }

  // When its first event began, or 0 if it has none.
  Time first_time() const { return first_time_ == kForever ? 0 : first_time_; }

  void finish(const Identity& identity, std::string_view format, bool is_whole = true);

 private:
  static constexpr std::size_t kBatchBytes = std::size_t{2} << 20;

  template <class Row>
  void add_span(std::vector<Row>& table, const Row& row) {
    table.push_back(row);
    if (row.start > 0 && row.start <= row.end) first_time_ = std::min(first_time_, row.start);
    if (bytes() >= kBatchBytes) flush();
  }

  void flush();
  void flush_apart(BatchBuilder& part);
  void flush_if_full(BatchBuilder& part);

  BatchSink& sink_;
  BatchBuilder timeless_{0};
  BatchBuilder event_records_{0};  // a reader of windows looks for them in chunks without any times
  Batch taken_;
  std::uint32_t sequence_ = 0;
  Time first_time_ = kForever;
  bool has_operations_ = false;
};

}  // namespace warptrace
