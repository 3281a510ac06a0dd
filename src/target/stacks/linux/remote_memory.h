#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "symbols/memory.h"

namespace warptrace {

// Another process's memory. It is fetched in blocks, since a system call costs far more than the
// bytes do, and fields that were fetched together agree with each other.
class RemoteMemory : public Memory::Remote {
 public:
  explicit RemoteMemory(std::uint32_t pid) : pid_(pid) {}

  bool read(Address from, void* to, std::size_t size) override;

  // Makes the next reads fetch anew.
  void forget() { starts_.clear(); }

  // Whether the system has refused a read, rather than found nothing there.
  bool is_forbidden() const { return is_forbidden_; }

 private:
  static constexpr std::size_t kBlockSize = 1024;
  static constexpr std::size_t kMaxBlocks = 64;

  bool fetch(Address from, void* to, std::size_t size);

  std::uint32_t pid_;
  bool is_forbidden_ = false;
  std::vector<Address> starts_;
  std::vector<std::array<char, kBlockSize>> blocks_;  // beside them
};

}  // namespace warptrace
