#include "symbols/native/linux/frame_records.h"

#include <gmock/gmock.h>

#include <array>

#include "base/linux/proc.h"
#include "base/platform.h"
#include "symbols/native/unwinder.h"

namespace warptrace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Address kCode = 0x100;
constexpr Address kStack = 0x200;

// Arm code with a BL, a NOP and a BLR, and then a stack.
class ArmProcess : public Memory::Remote {
 public:
  ArmProcess() {
    put(kCode, 0xd503201f'94000010);
    put(kCode + 8, 0xd63f0020);
  }

  void put(Address place, Address word) { words_.at(place / 8) = word; }
  void put_record(Address place, Address caller, Address return_address) {
    put(place, caller);
    put(place + 8, return_address);
  }

  std::vector<Address> calls() {
    const Memory memory(*this);
    return calls_by_frame_records(memory, ModuleMap("100-200 r-xp 0 0:0 0", memory), kStack);
  }

  bool read(Address from, void* to, std::size_t size) override {
    if (from > sizeof words_ - size) return false;
    std::memcpy(to, reinterpret_cast<const char*>(words_.data()) + from, size);
    return true;
  }

 private:
  std::array<Address, 128> words_{};
};

TEST(FrameRecords, SkipLocalsAndSignatures) {
  ArmProcess process;
  process.put_record(kStack, kStack + 0x60, kCode + 8);  // a function's address, and no return
  process.put_record(kStack + 0x10, 7, kCode + 4);       // a stale return address
  process.put_record(kStack + 0x20, kStack + 0x60, 0x002b'0000'0000'0000 | (kCode + 12));
  process.put_record(kStack + 0x60, 0, kCode + 4);
  EXPECT_THAT(process.calls(), ElementsAre(kCode + 8, kCode));
}

TEST(FrameRecords, EndInALoopOrWithoutAny) {
  ArmProcess process;
  EXPECT_THAT(process.calls(), IsEmpty());
  process.put_record(kStack, kStack + 0x20, kCode + 4);
  process.put_record(kStack + 0x20, kStack, kCode + 12);
  EXPECT_THAT(process.calls(), ElementsAre(kCode, kCode + 8));
}

[[gnu::noinline]] void with_own_stack(const std::function<void(const void* anchor)>& use) {
  use(__builtin_frame_address(0));
}

TEST(OwnStack, IsKnownAgainAndToldFromAnother) {
  StackMemo memo;
  std::vector<std::optional<std::uint32_t>> found;
  const std::function look = [&](const void* anchor) {
    found.push_back(memo.find(anchor));
    if (!found.back()) memo.add(anchor, unwind(anchor), static_cast<std::uint32_t>(found.size()));
  };
  for (int turn = 0; turn < 2; ++turn) {
    with_own_stack(look);
    with_own_stack(look);
  }
  EXPECT_THAT(found, ElementsAre(std::nullopt, std::nullopt, 1, 2));
}

TEST(OwnStack, HasTheSameCallsByFrameRecordsAsByUnwindTables) {
  if (!kAarch64) GTEST_SKIP() << "only Arm has them";
  with_own_stack([](const void* anchor) {
    const Memory own;
    std::vector<Address> expected;
    for (const ReturnAddress& frame : unwind(anchor)) expected.push_back(frame.value - 4);
    ASSERT_GT(expected.size(), 5U);
    EXPECT_EQ(calls_by_frame_records(own, ModuleMap(read_proc_file("/proc/self/maps"), own),
                                     reinterpret_cast<Address>(anchor)),
              expected);
  });
}

}  // namespace
}  // namespace warptrace
