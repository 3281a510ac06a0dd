#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace warptrace {

using Address = std::uint64_t;

// A process's memory: by default our own, which is read without any check.
class Memory {
 public:
  class Remote {
   public:
    virtual ~Remote() = default;
    virtual bool read(Address from, void* to, std::size_t size) = 0;
  };

  Memory() = default;
  explicit Memory(Remote& remote) : remote_(&remote) {}

  bool read(Address from, void* to, std::size_t size) const {
    if (remote_ != nullptr) return remote_->read(from, to, size);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the same code reads other processes
    std::memcpy(to, reinterpret_cast<const void*>(from), size);
    return true;
  }

  // 0 if it cannot be read.
  template <class Number = Address>
  Number value(Address from) const {
    Number number{};
    return read(from, &number, sizeof number) ? number : Number{};
  }

 private:
  Remote* remote_ = nullptr;
};

}  // namespace warptrace
