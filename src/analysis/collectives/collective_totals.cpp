#include "analysis/collectives/collective_totals.h"

#include <algorithm>
#include <bit>
#include <map>

#include "base/text.h"

namespace warptrace {
namespace {

// What crosses a rank's link for each of the bytes that NCCL counts. 0 if it is unknown.
double bus_factor(CollectiveKind kind, double ranks) {
  using enum CollectiveKind;
  if (has_one_peer(kind) || kind == kSendReceive || kind == kBroadcast || kind == kReduce) return 1;
  if (ranks < 2 || name_of(kind).empty()) return 0;
  if (kind == kAllReduce) return 2 * (ranks - 1) / ranks;
  return kind == kAllToAll ? (ranks - 1) / ranks : ranks - 1;
}

}  // namespace

std::string CollectiveTotal::key_of(std::string_view name, std::uint32_t size_class) {
  return concat(name, "\n", size_class);
}

std::uint32_t CollectiveTotal::class_of_size(std::uint64_t bytes) {
  return bytes == 0 ? 0 : static_cast<std::uint32_t>(std::bit_width(bytes - 1)) + 1;
}

std::vector<CollectiveTotal> CollectiveTotal::of(const TraceView& view) {
  const Trace& trace = view.trace();
  std::map<std::tuple<CollectiveKind, StringId, std::uint32_t>, CollectiveTotal> by_kernel;
  for (const Collective& collective : view.collectives().among(trace.operations)) {
    const std::uint32_t size_class = class_of_size(collective.bytes);
    CollectiveTotal& row =
        by_kernel[{collective.kind, trace.work_of(*collective.kernel).name, size_class}];
    if (row.count == 0) row = {.name = name_of(trace, collective), .size_class = size_class};
    const Time time = duration(*collective.kernel);
    const double on_bus =
        static_cast<double>(collective.bytes) * bus_factor(collective.kind, collective.call().size);
    row.add({.count = 1,
             .bytes = collective.bytes,
             .total = time,
             .bus_bytes = on_bus,
             .bus_time = on_bus > 0 ? time : 0});
  }
  std::map<std::string, CollectiveTotal> by_key;
  for (const auto& [kernel, row] : by_kernel) {
    const auto [sum, is_new] = by_key.try_emplace(row.key(), row);
    if (!is_new) sum->second.add(row);
  }
  std::vector<CollectiveTotal> rows;
  for (auto& [key, row] : by_key) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater{}, &CollectiveTotal::weight);
  return rows;
}

// The waiting is found anew, with all ranks.
void CollectiveTotal::add(const CollectiveTotal& more) {
  count += more.count;
  accumulate(bytes, more.bytes);
  accumulate(total, more.total);
  accumulate(bus_time, more.bus_time);
  bus_bytes += more.bus_bytes;
}

std::optional<double> CollectiveTotal::bus_bytes_per_second() const {
  const Time transfer = total - waiting.value_or(0);
  if (bus_time <= 0 || transfer <= 0) return std::nullopt;
  const double known_share = static_cast<double>(bus_time) / static_cast<double>(total);
  return bus_bytes * kSecond / (static_cast<double>(transfer) * known_share);
}

}  // namespace warptrace
