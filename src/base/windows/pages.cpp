#include "base/pages.h"

#include <cstring>
#include <new>

#include "base/windows/win32.h"

namespace warptrace {

Pages::~Pages() {
  if (data_ != nullptr) VirtualFree(data_, 0, MEM_RELEASE);
}

// Windows cannot remap pages, so growing copies.
void Pages::grow(std::size_t bytes) {
  void* grown = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (grown == nullptr) throw std::bad_alloc();
  if (data_ != nullptr) {
    std::memcpy(grown, data_, size_);
    VirtualFree(data_, 0, MEM_RELEASE);
  }
  data_ = grown;
  size_ = bytes;
}

}  // namespace warptrace
