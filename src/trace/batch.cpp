#include "trace/batch.h"

#include <algorithm>

namespace warptrace {

std::size_t Batch::event_count() const {
  std::size_t count = 0;
  for_each_event_table([&count](auto /*table*/, const auto& rows) { count += rows.size(); }, *this);
  return count;
}

bool Batch::describes() const {
  bool has_any = false;
  for_each_description_table([&](auto /*table*/, const auto& rows) { has_any |= !rows.empty(); },
                             *this);
  for_each_event_table(
      [&]<class Table>(Table /*table*/, const auto& rows) {
        has_any |= Table::kRelevance == Relevance::kWholeRun && !rows.empty();
      },
      *this);
  const auto is_described = [](const Stream& s) {
    return s.kind != StreamKind::kUnspecified || (s.id == kNone && s.multiprocessors != 0);
  };
  return has_any || std::ranges::any_of(streams, is_described) ||
         std::ranges::any_of(threads, [](const Thread& t) { return t.name != 0; });
}

void Batch::clear() {
  for_each_table([](auto /*table*/, auto& rows) { rows.clear(); }, *this);
  strings.assign(1, "");
  last = false;
  unknown_records = 0;
}

}  // namespace warptrace
