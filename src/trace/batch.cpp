#include "trace/batch.h"

#include <algorithm>

namespace warptrace {

std::size_t Batch::event_count() const {
  std::size_t count = 0;
  for_each_event_table([&count](auto /*table*/, const auto& rows) { count += rows.size(); }, *this);
  return count;
}

std::size_t Batch::bytes() const {
  std::size_t total = 0;
  for_each_event_table(
      [&total](auto /*table*/, const auto& rows) { total += rows.size() * sizeof rows[0]; }, *this);
  return total;
}

Interval Batch::time_span() const {
  Interval span = kNoTime;
  for_each_event_table(
      [&span]<class Table>(Table /*table*/, const auto& rows) {
        if constexpr (Table::kOrder != RowOrder::kUntimed) {
          for (const auto& row : rows) span = hull(span, {start_of(row), end_of(row)});
        }
      },
      *this);
  return span;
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
  return has_any || std::ranges::any_of(streams, is_described) ||
         std::ranges::any_of(threads, [](const Thread& t) { return t.name != 0; });
}

void Batch::add_property(std::string_view key, std::string_view value) {
  const auto id = static_cast<StringId>(strings.size());
  strings.insert(strings.end(), {std::string(key), std::string(value)});
  properties.push_back({.key = id, .value = id + 1});
}

void Batch::clear() {
  for_each_table([](auto /*table*/, auto& rows) { rows.clear(); }, *this);
  strings.assign(1, "");
  last = false;
  keyframe_time.reset();
  unknown_records = 0;
}

}  // namespace warptrace
