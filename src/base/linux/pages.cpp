#include "base/pages.h"

#include <sys/mman.h>

#include <new>

namespace warptrace {

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, size_);
}

void Pages::grow(std::size_t bytes) {
  constexpr std::size_t kStep = std::size_t{64} << 10;
  constexpr std::size_t kWorthHugePages = std::size_t{8} << 20;
  bytes = (bytes + kStep - 1) / kStep * kStep;
  void* grown = data_ == nullptr ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                 : mremap(data_, size_, bytes, MREMAP_MAYMOVE);
  if (grown == MAP_FAILED) throw std::bad_alloc();
  // Page faults are otherwise the largest cost of loading a big trace.
  if (bytes >= kWorthHugePages) madvise(grown, bytes, MADV_HUGEPAGE);
  data_ = grown;
  size_ = bytes;
}

}  // namespace warptrace
