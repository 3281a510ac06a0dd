#include "collector/buffer_pool.h"

#include <algorithm>
#include <cstring>

namespace warptrace {
namespace {

// A graph replayed at full speed fills this many while we compress one batch.
constexpr std::size_t kPrepared = 24;
constexpr std::size_t kMaxSpare = 32;  // what a burst took beyond this goes back to the OS

}  // namespace

Buffer* BufferPool::lend(Borrower borrower, bool past_limit) {
  const std::lock_guard lock(mutex_);
  if (in_use() >= limit_ && !past_limit) return nullptr;
  if (spare_.empty()) spare_.push_back(std::make_unique<Buffer>());
  lent_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  lent_.back()->borrower = borrower;
  return lent_.back().get();
}

void BufferPool::mark_returned(const std::uint8_t* data, std::size_t used) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(lent_, data, &Buffer::data);
  if (found == lent_.end()) return;
  (*found)->used = used;
  returned_.push_back(std::move(*found));
  lent_.erase(found);
}

bool BufferPool::is_running_short() const {
  const std::lock_guard lock(mutex_);
  return lent_.size() > kMaxSpare;
}

bool BufferPool::is_overdrawn() const {
  const std::lock_guard lock(mutex_);
  return in_use() > limit_;
}

std::vector<Buffer*> BufferPool::lent() const {
  const std::lock_guard lock(mutex_);
  std::vector<Buffer*> buffers(lent_.size());
  std::ranges::transform(lent_, buffers.begin(), &std::unique_ptr<Buffer>::get);
  return buffers;
}

std::unique_ptr<Buffer> BufferPool::next_returned() {
  const std::lock_guard lock(mutex_);
  if (returned_.empty()) return nullptr;
  std::unique_ptr<Buffer> buffer = std::move(returned_.front());
  returned_.pop_front();
  return buffer;
}

void BufferPool::recycle(std::unique_ptr<Buffer> buffer) {
  constexpr std::size_t kBeyondLastRecord = 4096;
  std::memset(buffer->data(), 0, std::min(buffer->used + kBeyondLastRecord, Buffer::kSize));
  buffer->progress = {};
  const std::lock_guard lock(mutex_);
  if (spare_.size() < kMaxSpare && spare_.size() + in_use() < limit_)
    spare_.push_back(std::move(buffer));
}

void BufferPool::replenish() {
  std::unique_lock lock(mutex_);
  while (spare_.size() + in_use() < std::min(kPrepared, limit_)) {
    lock.unlock();
    auto buffer = std::make_unique<Buffer>();
    std::memset(buffer->data(), 0, Buffer::kSize);
    lock.lock();
    spare_.push_back(std::move(buffer));
  }
}

}  // namespace warptrace
