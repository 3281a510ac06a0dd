#include "trace/state/live_memory.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/merge_sort.h"
#include "trace/state/row_copier.h"

namespace warptrace {
namespace {

// A chunk's table holds twice this. The totals still count the older ones.
constexpr std::size_t kMaxLiveRows = std::size_t{1} << 20;
constexpr std::size_t kMaxRecentReleases = 4096;

template <class Row>
void append_newest(std::vector<Row> rows, const RowCopier& copy, std::vector<Row>& to) {
  std::ranges::sort(rows, {},
                    [](const Row& row) { return std::tuple(row.time, row.bytes, row.address); });
  if (rows.size() > kMaxLiveRows) rows.erase(rows.begin(), rows.end() - kMaxLiveRows);
  copy.append(rows, to);
}

template <class Row>
std::vector<Row> allocated_in(const std::unordered_map<std::uint64_t, Row>& by_address,
                              Interval span) {
  std::vector<Row> rows;
  for (const auto& [address, row] : by_address) {
    if (row.bytes > 0 && span.holds(row.time)) rows.push_back(row);
  }
  return rows;
}

// Releases, at `time`, of what `earlier` has and `later` has not.
template <class Row>
void append_releases(const std::unordered_map<std::uint64_t, Row>& earlier,
                     const std::unordered_map<std::uint64_t, Row>& later, Time time,
                     const RowCopier& copy, std::vector<Row>& to) {
  for (auto [address, row] : earlier) {
    const auto now = later.find(address);
    if (row.bytes <= 0 || (now != later.end() && now->second.time == row.time)) continue;
    row.time = time;
    row.bytes = -row.bytes;
    to.push_back(copy(row));
  }
}

}  // namespace

void LiveMemory::add(const Batch& batch, Time time) {
  if (!batch.tensor_allocations.empty() || !batch.allocator_totals.empty())
    add_tensors(batch, time);
  if (!batch.allocations.empty()) add_blocks(batch, time);
  Time last_tensor = -kForever;
  for (const auto& [stream, totals] : totals_) last_tensor = std::max(last_tensor, totals.time);
  std::erase_if(released_since_tensors_,
                [&](const auto& block) { return block.second.time < last_tensor; });
}

void LiveMemory::add_blocks(const Batch& batch, Time time) {
  const RowCopier copy(batch, places_);
  std::vector<Allocation> rows = batch.allocations;
  sort_nearly_sorted(rows, &Allocation::time);
  for (const Allocation& row : rows) {
    if (row.time >= time) break;
    const auto [entry, is_new] = blocks_.try_emplace(row.address);
    if (!is_new && entry->second.time > row.time) continue;
    const Allocation before = std::exchange(entry->second, copy(row));
    newest_block_ = std::max(newest_block_, row.time);
    if (!totals_.empty() && before.bytes > 0 && row.bytes < 0 &&
        released_since_tensors_.size() < kMaxRecentReleases)
      released_since_tensors_.emplace_back(before, entry->second);
  }
  if (blocks_.size() > 2 * blocks_after_forgetting_ + kMaxRecentReleases) forget_old_releases();
}

void LiveMemory::forget_old_releases() {
  constexpr Time kLongestOvertaking = 2 * kSecond;
  std::erase_if(blocks_, [this](const auto& entry) {
    return entry.second.bytes <= 0 && entry.second.time < newest_block_ - kLongestOvertaking;
  });
  blocks_after_forgetting_ = blocks_.size();
}

void LiveMemory::add_tensors(const Batch& batch, Time time) {
  const RowCopier copy(batch, places_);
  std::vector<AllocatorTotals> totals = batch.allocator_totals;
  std::vector<TensorAllocation> rows = batch.tensor_allocations;
  sort_nearly_sorted(totals, &AllocatorTotals::time);
  sort_nearly_sorted(rows, &TensorAllocation::time);
  auto next = totals.begin();
  const auto take_totals_before = [&](Time end) {
    for (; next != totals.end() && next->time < end; ++next) {
      const AllocatorTotals own = copy(*next);
      totals_[own.stream] = own;
    }
  };
  const TensorAllocation* last = nullptr;
  TensorAllocation places;
  for (const TensorAllocation& original : rows) {
    if (original.time >= std::min(time, kForever - 1)) break;
    take_totals_before(original.time + 1);
    // Nearly all are of one thread on one GPU, and most addresses come back at once.
    if (last == nullptr || last->stream != original.stream || last->thread != original.thread)
      places = copy(original);
    last = &original;
    TensorAllocation& row = tensors_[original.address] = original;
    row.stream = places.stream;
    row.thread = places.thread;
    const auto own = totals_.find(row.stream);
    if (own == totals_.end()) continue;
    std::uint64_t& live = own->second.live;
    const auto bytes = static_cast<std::uint64_t>(row.bytes);
    live = row.bytes > 0 ? live + bytes : live - std::min(live, 0 - bytes);
    own->second.time = row.time + 1;
  }
  take_totals_before(time);
  if (tensors_.size() <= 2 * tensors_after_forgetting_ + kMaxRecentReleases) return;
  std::erase_if(tensors_, [](const auto& entry) { return entry.second.bytes <= 0; });
  tensors_after_forgetting_ = tensors_.size();
}

void LiveMemory::append_to(BatchBuilder& to) const {
  const RowCopier copy(places_.rows(), to);
  Batch& rows = to.rows();
  std::vector<Allocation> blocks = allocated_in(blocks_, kAllTime);
  for (const auto& [allocation, release] : released_since_tensors_)
    blocks.insert(blocks.end(), {allocation, release});
  append_newest(std::move(blocks), copy, rows.allocations);
  append_newest(allocated_in(tensors_, kAllTime), copy, rows.tensor_allocations);
  for (const auto& [stream, totals] : totals_) rows.allocator_totals.push_back(copy(totals));
}

void LiveMemory::append_changes_since(const LiveMemory& earlier, Time time,
                                      BatchBuilder& to) const {
  Batch& rows = to.rows();
  const RowCopier copy_earlier(earlier.places_.rows(), to);
  append_releases(earlier.blocks_, blocks_, time, copy_earlier, rows.allocations);
  append_releases(earlier.tensors_, tensors_, time, copy_earlier, rows.tensor_allocations);
  const RowCopier copy(places_.rows(), to);
  append_newest(allocated_in(blocks_, {time, kForever}), copy, rows.allocations);
  append_newest(allocated_in(tensors_, {time, kForever}), copy, rows.tensor_allocations);
  for (const auto& [stream, totals] : totals_) {
    if (totals.time > time) rows.allocator_totals.push_back(copy(totals));
  }
}

}  // namespace warptrace
