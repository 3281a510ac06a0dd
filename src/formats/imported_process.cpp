#include "formats/imported_process.h"

#include "trace/properties.h"

namespace warptrace {

void ImportedProcess::add(const Operation& operation) {
  has_operations_ = true;
  // That is how CUPTI says that it has no times.
  const bool is_untimed = operation.start == 0 && operation.end == 0;
  add_span(is_untimed ? rows().untimed : rows().operations, operation);
}

void ImportedProcess::add(TensorAllocation tensor, const Stream& on, std::uint64_t thread_id) {
  tensor.thread = timeless_.thread(thread_id);
  add(tensor, on);
}

void ImportedProcess::add(GraphNode node, std::uint64_t thread_id) {
  node.thread = timeless_.thread(thread_id);
  timeless_.rows().graph_nodes.push_back(node);
  after_timeless();
}

void ImportedProcess::after_timeless() {
  if (timeless_.bytes() >= kBatchBytes) flush_timeless();
}

void ImportedProcess::flush() {
  take(taken_);
  taken_.sequence = sequence_++;
  sink_.add(taken_);
}

void ImportedProcess::flush_timeless() {
  timeless_.take(taken_);
  taken_.source = rows().source;
  taken_.sequence = sequence_++;
  sink_.add(taken_);
}

void ImportedProcess::close_events() {
  if (rows().event_count() > 0) flush();
  if (timeless_.rows().event_count() > 0) flush_timeless();
}

void ImportedProcess::finish(const Identity& identity, std::string_view format, bool is_whole) {
  rows().identities.push_back(identity);
  add_property(property::kImportedFrom, format);
  rows().last = is_whole;
  flush();
}

}  // namespace warptrace
