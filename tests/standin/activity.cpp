#include "standin/activity.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/system.h"

namespace standin {
namespace {

namespace cupti = warptrace::cupti;

void publish(std::uint8_t* record, std::uint32_t kind) {
  std::atomic_ref(*reinterpret_cast<std::uint32_t*>(record)).store(kind, std::memory_order_release);
}

std::uint32_t kind_of(const void* record) {
  return *static_cast<const std::uint32_t*>(record) & ~cupti::kUnfinishedBit;
}

}  // namespace

std::size_t record_size(std::uint32_t kind) {
  if (kind == 0 || kind > 55) return 0;
  switch (static_cast<cupti::Kind>(kind)) {
    case cupti::Kind::kConcurrentKernel:
      return STANDIN_CUPTI_VERSION >= 130000 ? 216 : 208;
    case cupti::Kind::kDevice:
      return 184;
    case cupti::Kind::kDriver:
      return 40;
    default:
      return 128;
  }
}

void ActivityBuffers::add_bytes(const void* record, std::size_t size, std::size_t times_offset,
                                std::int64_t finishes_at) {
  const std::uint32_t kind = kind_of(record);
  const std::lock_guard lock(mutex_);
  const std::uint32_t owner = per_thread ? warptrace::thread_id() : 0;
  auto newest = std::ranges::find(buffers_.rbegin(), buffers_.rend(), owner, &Buffer::owner);
  if (newest == buffers_.rend() || newest->used + record_size(kind) > newest->size) {
    Buffer fresh{.owner = owner};
    std::size_t most_records = 0;
    request(&fresh.data, &fresh.size, &most_records);
    if (fresh.data == nullptr) {
      ++dropped_;
      return;
    }
    buffers_.push_back(fresh);
    newest = buffers_.rbegin();
  }
  Buffer& buffer = *newest;
  std::uint8_t* place = buffer.data + std::exchange(buffer.used, buffer.used + record_size(kind));
  publish(place, kind | cupti::kUnfinishedBit);
  std::memcpy(place + 4, static_cast<const std::uint8_t*>(record) + 4, size - 4);
  if (finishes_at == 0) {
    publish(place, kind);
    return;
  }
  Unfinished entry{
      .record = place, .times_offset = times_offset, .times = {}, .finishes_at = finishes_at};
  std::memcpy(entry.times.data(), place + times_offset, sizeof entry.times);
  std::memset(place + times_offset, 0, sizeof entry.times);
  buffer.unfinished.push_back(entry);
}

void ActivityBuffers::flush(bool forced) {
  std::list<Buffer> ready;
  {
    const std::lock_guard lock(mutex_);
    const std::int64_t now = warptrace::monotonic_time();
    for (auto buffer = buffers_.begin(); buffer != buffers_.end();) {
      std::erase_if(buffer->unfinished, [&](const Unfinished& entry) {
        const bool finished = entry.finishes_at <= now;
        if (finished)
          std::memcpy(entry.record + entry.times_offset, entry.times.data(), sizeof entry.times);
        if (finished || forced) publish(entry.record, kind_of(entry.record));
        return finished || forced;
      });
      const auto current = buffer++;
      if (current->unfinished.empty()) ready.splice(ready.end(), buffers_, current);
    }
  }
  for (const Buffer& buffer : ready) complete(nullptr, 0, buffer.data, buffer.size, buffer.used);
}

std::size_t ActivityBuffers::take_dropped() {
  const std::lock_guard lock(mutex_);
  return std::exchange(dropped_, 0);
}

}  // namespace standin
