#include "target/stacks/linux/remote_memory.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/text.h"

namespace warptrace {
namespace {

ssize_t read_memory_file(std::uint32_t pid, Address from, void* to, std::size_t size) {
  const int file = open(concat("/proc/", pid, "/mem").c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  const ssize_t count = pread(file, to, size, static_cast<off_t>(from));
  close(file);
  return count;
}

}  // namespace

bool RemoteMemory::fetch(Address from, void* to, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};  // NOLINT(performance-no-int-to-ptr)
  ssize_t count = process_vm_readv(static_cast<pid_t>(pid_), &local, 1, &remote, 1, 0);
  // Older releases of gVisor lack that call.
  if (count < 0 && errno == ENOSYS) count = read_memory_file(pid_, from, to, size);
  is_forbidden_ |= count < 0 && (errno == EPERM || errno == EACCES);
  return std::cmp_equal(count, size);
}

bool RemoteMemory::read(Address from, void* to, std::size_t size) {
  const Address start = from / kBlockSize * kBlockSize;
  if (from - start + size > kBlockSize) return fetch(from, to, size);
  if (starts_.size() == kMaxBlocks) forget();
  const auto index = static_cast<std::size_t>(std::ranges::find(starts_, start) - starts_.begin());
  if (index == starts_.size()) {
    blocks_.resize(std::max(blocks_.size(), index + 1));
    if (!fetch(start, blocks_[index].data(), kBlockSize)) return false;
    starts_.push_back(start);
  }
  std::memcpy(to, &blocks_[index][from - start], size);
  return true;
}

}  // namespace warptrace
