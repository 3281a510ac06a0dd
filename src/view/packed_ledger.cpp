#include "view/packed_ledger.h"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <unordered_map>

#include "base/hash_factor.h"

namespace warptrace {
namespace {

constexpr Time kFinestCells = 1024;

// Divides time into the exact windows, and between those into cells.
class Cells {
 public:
  Cells(Interval extent, const IntervalSet& exact, Interval span)
      : exact_(exact), start_(extent.start), length_(duration(extent) / kFinestCells + 1) {
    for (const Interval part : exact.parts()) edges_.insert(edges_.end(), {part.start, part.end});
    edges_.insert(edges_.end(), {span.start, span.end});
    std::ranges::sort(edges_);
  }

  // Nothing if it must stay as it is.
  std::optional<Time> of(Interval span) const {
    const auto edge = std::ranges::upper_bound(edges_, span.start);
    if ((edge != edges_.end() && *edge < span.end) || duration(span) > length_ ||
        exact_.contains(span.start))
      return std::nullopt;
    return (edge - edges_.begin()) * 2 * kFinestCells + (span.start - start_) / length_;
  }

  // Returns false once there is nothing left to join.
  bool coarsen() {
    if (std::cmp_greater(++doublings_, std::bit_width(std::uint64_t{kFinestCells}))) return false;
    length_ = std::min(length_, kForever) * 2;
    return true;
  }

 private:
  const IntervalSet& exact_;
  Time start_;
  Time length_;
  std::vector<Time> edges_;
  unsigned doublings_ = 0;
};

class EntryJoiner {
 public:
  EntryJoiner(Cells cells, std::size_t most) : cells_(std::move(cells)), most_(most) {}

  void add(const LedgerEntry& entry) {
    join(entry);
    while (positions_.size() > most_ && cells_.coarsen()) {
      positions_.clear();
      for (const LedgerEntry& earlier : std::exchange(entries, {})) join(earlier);
    }
  }

  bool joins(Interval span) const { return cells_.of(span).has_value(); }

  std::vector<LedgerEntry> entries;

 private:
  using Key = std::pair<Time, LedgerKey>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return key.second.hash() + static_cast<std::size_t>(key.first) * kHashFactor;
    }
  };

  void join(const LedgerEntry& entry) {
    const std::optional<Time> cell = cells_.of(entry);
    const std::size_t position =
        cell ? positions_.try_emplace({*cell, entry.key}, entries.size()).first->second
             : entries.size();
    if (position == entries.size()) return entries.push_back(entry);
    LedgerEntry& both = entries[position];
    static_cast<Interval&>(both) = hull(both, entry);
    accumulate(both.time, entry.time);
    both.count += entry.count;
  }

  Cells cells_;
  std::size_t most_;
  std::unordered_map<Key, std::size_t, Hash> positions_;
};

struct TimedChange : LiveChange {
  Time time = 0;
  Index device = 0;
};

// A cell keeps two moments of each GPU: its peak and its end. Nothing if that makes over `most`.
std::optional<std::vector<TimedChange>> list_changes(const Scene& scene, const Cells* cells,
                                                     std::size_t most) {
  struct Gpu {
    std::optional<Time> cell;
    ChangeSums to_peak;
    ChangeSums since;
    std::uint64_t most_live = 0;
    Time peak_time = 0;
    Time last_time = 0;
  };
  const Trace& trace = scene.trace;
  std::vector<TimedChange> rows;
  std::vector<Gpu> gpus(trace.devices.size());
  const auto close_cell = [&](Index device) {
    Gpu& gpu = gpus[device];
    for (const LiveChange& change : gpu.to_peak.take())
      rows.push_back({change, gpu.peak_time, device});
    for (const LiveChange& change : gpu.since.take())
      rows.push_back({change, gpu.last_time, device});
    gpu.most_live = 0;
  };
  for_each_live_change(trace, scene.view.memory_blocks(), scene.window,
                       [&](const MemoryLevel& level, std::span<const LiveChange> changes) {
                         if (rows.size() > most) return;
                         const Index device = trace.device_of(level);
                         Gpu& gpu = gpus[device];
                         const std::optional<Time> cell =
                             cells == nullptr ? std::nullopt : cells->of({level.time, level.time});
                         if (std::exchange(gpu.cell, cell) != cell || !cell) close_cell(device);
                         gpu.since.add(changes);
                         gpu.last_time = level.time;
                         if (level.live <= gpu.most_live) return;
                         gpu.most_live = level.live;
                         gpu.peak_time = level.time;
                         gpu.to_peak.add(gpu.since.take());
                       });
  for (Index device = 0; device < gpus.size(); ++device) close_cell(device);
  return rows.size() > most ? std::nullopt : std::optional(std::move(rows));
}

std::vector<TimedChange> list_few_changes(const Scene& scene, Cells cells, std::size_t most) {
  constexpr std::size_t kForExact = 4;  // a change packs far better than a slice
  if (!knows_owners(scene.view)) return {};
  std::optional<std::vector<TimedChange>> rows = list_changes(scene, nullptr, kForExact * most);
  while (!rows) {
    rows = list_changes(scene, &cells, kForExact * most);
    if (!rows && !(cells.coarsen() && cells.coarsen()))
      rows = list_changes(scene, &cells, SIZE_MAX);
  }
  return *std::move(rows);
}

class ColumnWriter {
 public:
  explicit ColumnWriter(std::string& bytes) : bytes_(bytes) {}

  // Its length, and then each column whole.
  template <class Row>
  void table(const std::vector<Row>& rows, const auto&... columns) {
    put(rows.size());
    (std::ranges::for_each(rows, [&](const Row& row) { put(std::invoke(columns, row)); }), ...);
  }

 private:
  void put(auto number) {
    protozero::add_varint_to_buffer(&bytes_,
                                    protozero::encode_zigzag64(static_cast<std::int64_t>(number)));
  }

  std::string& bytes_;
};

}  // namespace

PackedLedger pack_ledger(const Scene& scene, const IntervalSet& exact, Interval span,
                         std::size_t most) {
  const Cells cells(scene.extent, exact, span);
  EntryJoiner joiner(cells, most);
  for_each_entry(
      scene, kAllTime, Measures().set(), [&](Interval part) { return joiner.joins(part); },
      [&](const LedgerEntry& entry) { joiner.add(entry); });
  std::vector<LedgerEntry>& entries = joiner.entries;
  // Neighbours then resemble each other.
  std::ranges::stable_sort(entries, {}, [](const LedgerEntry& entry) { return entry.key.measure; });

  PackedLedger packed;
  std::map<LedgerKey, std::size_t> numbers;
  std::vector<LedgerKey> keys;
  for (const LedgerEntry& entry : entries) {
    if (!numbers.try_emplace(entry.key, keys.size()).second) continue;
    keys.push_back(entry.key);
    if (has_label(entry.key.measure)) packed.labels.push_back(entry.key.tag);
  }
  ColumnWriter writer(packed.bytes);
  writer.table(keys, &LedgerKey::measure, &LedgerKey::lane, &LedgerKey::stack, &LedgerKey::tag);
  Time last = scene.trace.origin;
  const auto since_last = [&last](Time time) { return time - std::exchange(last, time); };
  writer.table(
      entries, [&](const LedgerEntry& entry) { return numbers[entry.key]; },
      [&](const LedgerEntry& entry) { return since_last(entry.start); },
      [](const LedgerEntry& entry) { return duration(entry); },
      [](const LedgerEntry& entry) { return entry.time == duration(entry) ? -1 : entry.time; },
      &LedgerEntry::count);
  last = scene.trace.origin;
  writer.table(
      list_few_changes(scene, cells, most),
      [&](const TimedChange& change) { return since_last(change.time); }, &TimedChange::device,
      &TimedChange::stack, &TimedChange::bytes);
  return packed;
}

}  // namespace warptrace
