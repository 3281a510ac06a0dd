#include "collector/buffer_reader.h"

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "collector/store_order.h"
#include "trace/chunk.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

constexpr Time kTimeToSettle = 50 * kMillisecond;

// CUPTI may be writing to the buffer as we look.
std::uint32_t kind_at(const Buffer& buffer, std::size_t offset) {
  if (offset + sizeof(std::uint32_t) > Buffer::kSize) return 0;
  return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(buffer.data() + offset))
      .load(std::memory_order_acquire);
}

cupti::Kind plain(std::uint32_t kind) {
  return static_cast<cupti::Kind>(kind & ~cupti::kUnfinishedBit);
}

bool looks_finished(const Buffer& buffer, std::size_t offset) {
  const std::uint32_t kind = kind_at(buffer, offset);
  return (kind & cupti::kUnfinishedBit) == 0 &&
         !Translator::lacks_end_time(plain(kind), buffer.data() + offset);
}

}  // namespace

BufferReader::BufferReader(const cupti::Functions& cupti, Translator& translator)
    : cupti_(cupti), translator_(translator) {
  for (std::uint32_t kind = 1; kind < sizes_.size(); ++kind) sizes_[kind] = cupti.record_size(kind);
  if (size_of(static_cast<std::uint32_t>(cupti::Kind::kConcurrentKernel)) < sizeof(cupti::Kernel) ||
      !await_earlier_stores()) {
    stop_reading_early();
  }
}

std::size_t BufferReader::size_of(std::uint32_t kind) const {
  kind &= ~cupti::kUnfinishedBit;
  return kind < sizes_.size() ? sizes_[kind] : 0;
}

void BufferReader::stop_reading_early() {
  reads_early_ = false;
  translator_.builder().add_property(property::kEarlyReading, "off");
}

// CUPTI fills in a device's record field by field, unmarked, when later records already follow it.
bool BufferReader::has_settled(Buffer& buffer, std::size_t offset, Time now) const {
  const Buffer::Sighting sighting{
      .checksum = checksum({reinterpret_cast<const char*>(buffer.data() + offset),
                            size_of(kind_at(buffer, offset))}),
      .since = now};
  Buffer::Sighting& first = buffer.progress.unsettled.try_emplace(offset, sighting).first->second;
  if (first.checksum != sighting.checksum) first = sighting;
  if (now - first.since < kTimeToSettle) return false;
  buffer.progress.unsettled.erase(offset);
  return true;
}

bool BufferReader::read_if_finished(Buffer& buffer, Seen seen, Time now) {
  const std::size_t offset = seen.offset;
  const std::uint32_t kind = kind_at(buffer, offset);
  const std::uint8_t* record = buffer.data() + offset;
  if (!seen.looked_finished || !looks_finished(buffer, offset)) {
    translator_.add_unfinished(plain(kind), record);
    return false;
  }
  if (!Translator::is_work_or_call(plain(kind), record) && !has_settled(buffer, offset, now))
    return false;
  buffer.progress.checksum += Translator::fingerprint(plain(kind), record);
  translator_.add(plain(kind), record);
  return true;
}

// Those that were unfinished at the last look, and then the new ones.
void BufferReader::find_unread(Buffer& buffer) {
  Buffer::Progress& progress = buffer.progress;
  seen_.clear();
  for (const std::size_t offset : progress.unfinished)
    seen_.push_back({offset, looks_finished(buffer, offset)});
  for (std::size_t& offset = progress.scanned;;) {
    const std::size_t size = size_of(kind_at(buffer, offset));
    if (size == 0 || offset + size > Buffer::kSize) return;
    // The newest record may be half written, unless it was there at the last look too.
    if (kind_at(buffer, offset + size) == 0 && std::exchange(progress.tail, offset) != offset)
      return;
    seen_.push_back({offset, looks_finished(buffer, offset)});
    offset += size;
  }
}

void BufferReader::read_early(Buffer& buffer, Time now) {
  if (!reads_early_) return;
  translator_.start_buffer(buffer.borrower);
  find_unread(buffer);
  if (seen_.empty()) return;
  await_earlier_stores();  // a record's fields may arrive after the signs that it is finished
  buffer.progress.unfinished.clear();
  for (const Seen& seen : seen_) {
    if (!read_if_finished(buffer, seen, now)) buffer.progress.unfinished.push_back(seen.offset);
  }
}

// Calls visit(kind, record, whether it was read early). Returns whether it got to the end.
template <class Visit>
bool BufferReader::for_each_record(const Buffer& buffer, const Visit& visit) const {
  const Buffer::Progress& progress = buffer.progress;
  for (void* next = nullptr; buffer.used > 0;) {
    const cupti::Result result = cupti_.next_record(buffer.data(), buffer.used, &next);
    if (result != cupti::Result::kSuccess) return result == cupti::Result::kMaxLimitReached;
    const auto* record = static_cast<const std::uint8_t*>(next);
    const auto offset = static_cast<std::size_t>(record - buffer.data());
    visit(kind_at(buffer, offset), record,
          offset < progress.scanned && !std::ranges::binary_search(progress.unfinished, offset));
  }
  return true;
}

std::uint64_t BufferReader::count_unread(const Buffer& buffer) const {
  std::uint64_t count = 0;
  for_each_record(buffer, [&](std::uint32_t, const std::uint8_t*, bool was_read) {
    count += was_read ? 0 : 1;
  });
  return count;
}

void BufferReader::read_returned(const Buffer& buffer) {
  translator_.start_buffer(buffer.borrower);
  std::uint64_t early_checksum = 0;
  const bool is_whole =
      for_each_record(buffer, [&](std::uint32_t kind, const std::uint8_t* record, bool was_read) {
        if (was_read) {
          early_checksum += Translator::fingerprint(plain(kind), record);
        } else {
          translator_.add(plain(kind), record);
        }
      });

  if (!is_whole) {
    translator_.builder().add_notice(
        "dropped-records",
        "CUPTI returned {count} buffer(s) that could be read only in part, so some events are "
        "missing. This can happen when threads still use CUDA while the program exits.");
  } else if (early_checksum != buffer.progress.checksum && reads_early_) {
    stop_reading_early();
    translator_.builder().add_notice(
        "early-reading",
        concat("CUPTI ", cupti_.version.text(),
               " changed records after they had been saved, so a few events may have wrong times. "
               "Please report this, and choose another CUPTI with --cupti."));
  }
}

}  // namespace warptrace
