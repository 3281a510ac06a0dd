#include "trace/batch.h"

#include <algorithm>

#include "trace/schema.h"

namespace warptrace {

bool Batch::describes() const {
  const auto is_described = [](const Stream& s) {
    return s.kind != StreamKind::kUnspecified || (s.id == kNone && s.multiprocessors != 0);
  };
  return !identities.empty() || !properties.empty() || !notices.empty() || !devices.empty() ||
         !untimed.empty() || !allocations.empty() || !graph_nodes.empty() || !samples.empty() ||
         !process_samples.empty() || std::ranges::any_of(streams, is_described) ||
         std::ranges::any_of(threads, [](const Thread& t) { return t.name != 0; });
}

void Batch::clear() {
  for_each_table([this](TableKind /*kind*/, auto table) { (this->*table).clear(); });
  strings.assign(1, "");
  last = false;
  unknown_records = 0;
}

}  // namespace warptrace
