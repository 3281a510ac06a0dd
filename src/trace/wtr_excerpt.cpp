#include "trace/wtr_excerpt.h"

#include <algorithm>
#include <map>
#include <vector>

#include "trace/chunk.h"
#include "trace/clock_alignment.h"
#include "trace/memory/net_changes.h"

namespace warptrace {
namespace {

struct Entry {
  ChunkHeader header;
  std::uint64_t offset = 0;
  bool is_wanted = false;
  bool has_earlier_tensors = false;

  bool meets(Time from, Time to) const {
    return header.first_time <= to && header.last_time >= from;
  }
};

using Entries = std::vector<Entry*>;  // of one source, in the file's order

// Of a batch outside the window, all that matters is which tensors outlive it.
void keep_only_net_tensors(Batch& batch) {
  std::vector<TensorAllocation> all = std::exchange(batch.tensor_allocations, {});
  std::vector<AllocatorTotals> totals = std::exchange(batch.allocator_totals, {});
  for_each_event_table([](auto /*table*/, auto& rows) { rows.clear(); }, batch);
  sort_nearly_sorted(all, &TensorAllocation::time);
  sort_nearly_sorted(totals, &AllocatorTotals::time);
  NetChanges<TensorAllocation> net;
  const auto settle = [&] {
    std::ranges::copy(net.take(), std::back_inserter(batch.tensor_allocations));
  };
  auto next = totals.begin();
  for (const TensorAllocation& row : all) {
    // Totals count what is live at their time, so no pair may cancel out across them.
    for (; next != totals.end() && next->time <= row.time; ++next) settle();
    net.add(row);
  }
  settle();
  batch.allocator_totals = std::move(totals);
}

class Excerpt {
 public:
  explicit Excerpt(File& file) : file_(file) {}

  // Hops from header to header. False unless they are all intact.
  bool index() {
    const std::uint64_t size = file_.size();
    const auto version = parse_file_header(bytes_at(0, sizeof(FileHeader)));
    if (!version || version->major > kFormatMajor) return false;
    for (std::uint64_t offset = sizeof(FileHeader); offset < size;) {
      const auto header = parse_chunk_header(bytes_at(offset, sizeof(ChunkHeader)));
      if (!header) return false;
      entries_.push_back({*header, offset});
      offset += sizeof(ChunkHeader) + header->stored_size;
      if (offset > size) return false;
    }
    return !entries_.empty();
  }

  bool choose(TimeWindow window) {
    std::map<SourceId, Entries> sources;
    for (Entry& entry : entries_) sources[entry.header.source].push_back(&entry);
    std::vector<Identity> identities;
    for (const auto& [id, entries] : sources) identities.push_back(choose_descriptions(entries));

    const ClockAlignment alignment = align_clocks(identities);
    std::vector<TimeWindow> windows;
    for (const auto& [id, entries] : sources) {
      const Time origin = shifted(alignment.origin, -alignment.shifts[windows.size()]);
      windows.push_back({shifted(window.from, origin), shifted(window.to, origin)});
      want(entries, windows.back().from, windows.back().to);
    }
    // What is wanted is decoded twice.
    if (2 * std::ranges::count(entries_, true, &Entry::is_wanted) > std::ssize(entries_)) {
      return false;
    }
    auto own = windows.begin();
    for (const auto& [id, entries] : sources) {
      want(entries, first_launch(entries, *own), own->to);
      // A failure is explained whatever the window, by the tensors that were live then.
      const Time until =
          std::max(own->from, last_failure_.contains(id) ? last_failure_[id] : -kForever);
      for (Entry* entry : entries) {
        entry->has_earlier_tensors = (entry->header.flags & ChunkHeader::kHasTensors) != 0 &&
                                     entry->header.first_time < until;
      }
      ++own;
    }
    return true;
  }

  void read(BatchSink& sink) {
    for (const Entry& entry : entries_) {
      if (!entry.is_wanted) {
        if (entry.has_earlier_tensors && decode(entry)) {
          keep_only_net_tensors(batch_);
          sink.add(batch_);
        }
        sink.skip(entry.header.source, entry.header.sequence, entry.header.last_time);
      } else if (decode(entry)) {
        sink.add(batch_);
      } else {
        ++sink.damage().damaged_chunks;
      }
    }
  }

 private:
  static void want(const Entries& entries, Time from, Time to) {
    for (Entry* entry : entries) entry->is_wanted |= entry->meets(from, to);
  }

  Identity choose_descriptions(const Entries& entries) {
    Identity identity;
    TimeWindow captures{kForever, -kForever};
    entries.back()->is_wanted = true;  // it says what was left open, and whether the source ended
    for (Entry* entry : entries) {
      entry->is_wanted |= entry->header.first_time > entry->header.last_time;
      if ((entry->header.flags & ChunkHeader::kDescribes) == 0) continue;
      entry->is_wanted = true;
      if (!decode(*entry)) continue;
      if (!batch_.identities.empty()) identity = batch_.identities.back();
      for (const FailedAllocation& failure : batch_.failed_allocations)
        last_failure_[entry->header.source] = failure.time;
      for (const GraphNode& node : batch_.graph_nodes) {
        captures = {std::min(captures.from, node.time), std::max(captures.to, node.time)};
      }
    }
    // A capture's first call comes a little before its first node.
    if (captures.from <= captures.to) want(entries, shifted(captures.from, -kSecond), captures.to);
    return identity;
  }

  // A time before which none of the window's operations was launched. Correlation ids rise with
  // time, so that is the start of any call whose id is not above theirs.
  Time first_launch(Entries entries, TimeWindow window) {
    std::uint32_t oldest = UINT32_MAX;
    for (const Entry* entry : entries) {
      if (!entry->meets(window.from, window.to) || !decode(*entry)) continue;
      for (const Operation& operation : batch_.operations) {
        if (operation.correlation != 0 && operation.end >= window.from &&
            operation.start <= window.to) {
          oldest = std::min(oldest, operation.correlation);
        }
      }
    }
    if (oldest == UINT32_MAX) return window.from;

    constexpr int kMaxWithoutCalls = 16;  // then the recording has none
    std::erase_if(entries,
                  [&](const Entry* entry) { return !entry->meets(-kForever, window.from); });
    std::ranges::sort(entries, std::greater{}, [](const Entry* e) { return e->header.last_time; });
    int without_calls = 0;
    Time earliest = window.from;
    for (const Entry* entry : entries) {
      if (!decode(*entry)) continue;
      Time found = -kForever;
      for (const Call& call : batch_.calls) {
        earliest = std::min(earliest, call.start);
        if (call.correlation != 0 && call.correlation <= oldest)
          found = std::max(found, call.start);
      }
      if (found != -kForever) return std::min(found, window.from);
      without_calls = batch_.calls.empty() ? without_calls + 1 : 0;
      if (without_calls > kMaxWithoutCalls) break;
    }
    return earliest;
  }

  std::string_view bytes_at(std::uint64_t offset, std::size_t count) {
    buffer_.resize(count);
    file_.seek(offset);
    return {buffer_.data(), file_.read(buffer_)};
  }

  bool decode(const Entry& entry) {
    const std::size_t size = sizeof(ChunkHeader) + entry.header.stored_size;
    const Chunk chunk{entry.header, bytes_at(entry.offset, size)};
    return chunk.bytes.size() == size && checksum(chunk.stored()) == entry.header.stored_checksum &&
           decoder_.decode(chunk, batch_);
  }

  File& file_;
  std::vector<Entry> entries_;
  std::map<SourceId, Time> last_failure_;
  std::string buffer_;
  ChunkDecoder decoder_;
  Batch batch_;
};

}  // namespace

bool read_wtr_excerpt(File& file, TimeWindow window, BatchSink& sink) {
  Excerpt excerpt(file);
  if (!excerpt.index() || !excerpt.choose(window)) return false;
  excerpt.read(sink);
  return true;
}

}  // namespace warptrace
