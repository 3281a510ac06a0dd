#include "formats/imported_process.h"

#include "trace/properties.h"

namespace warptrace {

void ImportedProcess::add(const Operation& operation) {
  has_operations_ = true;
  // That is how CUPTI says that it has no times.
  const bool is_untimed = operation.start == 0 && operation.end == 0;
  add_span(is_untimed ? rows().untimed : rows().operations, operation);
}

void ImportedProcess::add(EventRecord record, const Stream& on) {
  record.stream = event_records_.stream(on);
  event_records_.rows().event_records.push_back(record);
  flush_if_full(event_records_);
}

void ImportedProcess::add(TensorAllocation tensor, const Stream& on, std::uint64_t thread_id) {
  tensor.thread = timeless_.thread(thread_id);
  add(tensor, on);
}

void ImportedProcess::add(GraphNode node, std::uint64_t thread_id) {
  node.thread = timeless_.thread(thread_id);
  timeless_.rows().graph_nodes.push_back(node);
  flush_if_full(timeless_);
}

void ImportedProcess::flush_if_full(BatchBuilder& part) {
  if (part.bytes() >= kBatchBytes) flush_apart(part);
}

void ImportedProcess::flush() {
  take(taken_);
  taken_.sequence = sequence_++;
  sink_.add(taken_);
}

void ImportedProcess::flush_apart(BatchBuilder& part) {
  part.take(taken_);
  taken_.source = rows().source;
  taken_.sequence = sequence_++;
  sink_.add(taken_);
}

void ImportedProcess::close_events() {
  if (rows().event_count() > 0) flush();
  for (BatchBuilder* part : {&timeless_, &event_records_}) {
    if (part->rows().event_count() > 0) flush_apart(*part);
  }
}

void ImportedProcess::finish(const Identity& identity, std::string_view format, bool is_whole) {
  rows().identities.push_back(identity);
  add_property(property::kImportedFrom, format);
  rows().last = is_whole;
  flush();
}

}  // namespace warptrace
