#include "symbols/native/linux/eh_frame.h"

#include <gtest/gtest.h>

namespace warptrace {
namespace {

using namespace std::string_literals;

// At address 0: the index, and the tables of a function from 0x100 to 0x120. It pushes rbp, sets it
// at 0x101, and has an early return at 0x110.
class UnwindTables : public Memory::Remote {
 public:
  std::string bytes =
      "\1\x1b\3\x3b\0\0\0\0\1\0\0\0\0\1\0\0\x2a\0\0\0"s +
      "\x12\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1"s +
      "\x1c\0\0\0\x1a\0\0\0\0\0\0\0\x20\0\0\0\0\x41\x0e\x10\x86\2\x43\x0d\6\x4c\x0a\x0c\7\x08\x41\x0b"s;

  bool read(Address from, void* to, std::size_t size) override {
    return from <= bytes.size() && bytes.copy(static_cast<char*>(to), size, from) == size;
  }

  std::optional<FrameRules> at(Address instruction) {
    return frame_rules_at(Memory(*this), 0, instruction);
  }

  std::pair<std::uint64_t, std::uint64_t> cfa_at(Address instruction) {
    const UnwindRule cfa = at(instruction).value_or(FrameRules{}).cfa;
    return {cfa.source, cfa.offset};
  }
};

TEST(EhFrame, FollowsAPrologueAndAnEarlyReturn) {
  UnwindTables tables;
  using RegisterAndOffset = std::pair<std::uint64_t, std::uint64_t>;
  EXPECT_EQ(tables.cfa_at(0x100), RegisterAndOffset(7, 8));
  EXPECT_EQ(tables.cfa_at(0x103), RegisterAndOffset(7, 16));
  EXPECT_EQ(tables.cfa_at(0x104), RegisterAndOffset(6, 16));
  EXPECT_EQ(tables.cfa_at(0x110), RegisterAndOffset(7, 8));
  EXPECT_EQ(tables.cfa_at(0x11f), RegisterAndOffset(6, 16));
  EXPECT_EQ(-tables.at(0x104).value_or(FrameRules{}).registers[6].offset, 16U);
  EXPECT_FALSE(tables.at(0xff) || tables.at(0x120));
}

TEST(EhFrame, SurvivesAnyByteBeingWrong) {
  for (std::size_t at = 0; at < UnwindTables().bytes.size(); ++at) {
    for (int value = 0; value < 256; ++value) {
      UnwindTables damaged;
      damaged.bytes[at] = static_cast<char>(value);
      EXPECT_LT(damaged.at(0x11f).value_or(FrameRules{}).return_address_register,
                kUnwoundRegisters);
    }
  }
}

}  // namespace
}  // namespace warptrace
