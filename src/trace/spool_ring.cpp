#include "trace/spool_ring.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace warptrace {

// The counts only grow. A byte's place is its number modulo the capacity.
struct SpoolRing::Layout {
  static constexpr std::size_t kCapacity = kFileSize - 3 * sizeof(std::uint64_t);

  std::atomic<std::uint64_t> put;
  std::atomic<std::uint64_t> taken;
  std::atomic<std::int64_t> error;
  std::array<char, kCapacity> bytes;
};

std::optional<SpoolRing> SpoolRing::create(const std::string& path) {
  SharedMemory memory = create_shared_memory(path, kFileSize);
  return memory ? std::optional(SpoolRing(std::move(memory))) : std::nullopt;
}

std::optional<SpoolRing> SpoolRing::open(const std::string& path) {
  SharedMemory memory = open_shared_memory(path, kFileSize);
  return memory ? std::optional(SpoolRing(std::move(memory))) : std::nullopt;
}

SpoolRing::Layout& SpoolRing::layout() const {
  static_assert(sizeof(Layout) == kFileSize && std::atomic<std::uint64_t>::is_always_lock_free);
  return *reinterpret_cast<Layout*>(memory_.get());
}

bool SpoolRing::put(std::string_view bytes) {
  Layout& ring = layout();
  const std::uint64_t start = ring.put;
  if (start - ring.taken + bytes.size() > Layout::kCapacity) return false;
  const std::size_t place = start % Layout::kCapacity;
  const std::size_t before_wrap = bytes.copy(&ring.bytes[place], Layout::kCapacity - place);
  bytes.copy(ring.bytes.data(), bytes.size(), before_wrap);
  ring.put = start + bytes.size();
  return true;
}

std::uint64_t SpoolRing::bytes_taken() const { return layout().taken; }

bool SpoolRing::is_empty() const { return layout().put == layout().taken; }

void SpoolRing::note_loss(std::error_code cause) { layout().error = cause.value(); }

std::string SpoolRing::take() {
  Layout& ring = layout();
  const std::uint64_t start = ring.taken;
  // The other side is someone else's program, so the count may be anything.
  const std::size_t count = std::min<std::uint64_t>(ring.put - start, Layout::kCapacity);
  if (count == 0) return {};
  const std::size_t place = start % Layout::kCapacity;
  std::string bytes(&ring.bytes[place], std::min(count, Layout::kCapacity - place));
  bytes.append(ring.bytes.data(), count - bytes.size());
  ring.taken = start + count;
  return bytes;
}

std::optional<std::error_code> SpoolRing::cause_of_loss() const {
  const auto error = static_cast<int>(layout().error);
  if (error == 0) return std::nullopt;
  return std::error_code(error, std::system_category());
}

}  // namespace warptrace
