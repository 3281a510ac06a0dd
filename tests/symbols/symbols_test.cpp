#include <gtest/gtest.h>

#include "symbols/fault_messages.h"
#include "symbols/line_table.h"

namespace warptrace {
namespace {

using namespace std::string_literals;

// DWARF 2. Line 36 at 0x1000, 37 at 0x1020, and there line 33 inlined into it; it ends at 0x1040.
std::string line_table() {
  const std::string header = "\1\1\xfb\x0e\x0a\0\1\1\1\1\0\0\0\1/src\0\0k.cu\0\1\0\0\0"s;
  const std::string program =
      "\0\x09\2\0\x10\0\0\0\0\0\0\3\x23\1\2\x20\3\1\1\0\3\x90\2\0\3\x7c\1\2\x20\0\1\1"s;
  const auto sized = [](const std::string& bytes) {
    return static_cast<char>(bytes.size()) + "\0\0\0"s + bytes;
  };
  return sized("\2\0"s + sized(header) + program);
}

TEST(LineTable, FollowsInlining) {
  EXPECT_EQ(lines_at(line_table(), 0x101f), (Stack{{.file = "/src/k.cu", .line = 36}}));
  EXPECT_EQ(lines_at(line_table(), 0x1030),
            (Stack{{.file = "/src/k.cu", .line = 33}, {.file = "/src/k.cu", .line = 37}}));
  EXPECT_TRUE(lines_at(line_table(), 0xfff).empty() && lines_at(line_table(), 0x1040).empty());
}

TEST(LineTable, SurvivesAnyByteBeingWrong) {
  for (std::size_t at = 0; at < line_table().size(); ++at) {
    for (int value = 0; value < 256; ++value) {
      std::string damaged = line_table();
      damaged[at] = static_cast<char>(value);
      EXPECT_LE(lines_at(damaged, 0x1030).size(), 3U);
    }
  }
}

TEST(FaultMessages, AnAssertWithAWindowsPath) {
  const FaultSite site = read_failed_assert(
                             "loss 3\r\nC:\\a b\\k.cu:29: void ns::k(int): block: [1,0,0], thread: "
                             "[7,0,0] Assertion `i < n && \"`x`\"` failed.\r\n")
                             .value_or(FaultSite{});
  EXPECT_EQ(site.stack, (Stack{{.file = "C:\\a b\\k.cu", .line = 29}}));
  EXPECT_EQ(site.detail + site.block + site.thread, "assert(i < n && \"`x`\")1,0,07,0,0");
  EXPECT_FALSE(read_failed_assert("a.out: a.c:3: main: Assertion `0' failed.\n"));
}

TEST(FaultMessages, TheSanitizersNewAndOldWording) {
  for (const std::string place :
       {"ns::k(int *)+0x80 in /s/k.cu:20", "0x80 in /s/k.cu:20:ns::k(int *)"}) {
    const FaultSite site = read_sanitizer_log(
                               "========= COMPUTE-SANITIZER\n"
                               "========= Invalid __global__ write of size 4 bytes\n"
                               "=========     at " +
                               place +
                               "\n"
                               "=========     by thread (3,0,0) in block (2,0,0)\n"
                               "=========     Address 0x8 is out of bounds\n"
                               "========= \n"
                               "========= ERROR SUMMARY: 1 error\n")
                               .value_or(FaultSite{});
    EXPECT_EQ(site.stack, (Stack{{"ns::k(int *)", "/s/k.cu", 20}}));
    EXPECT_EQ(site.detail,
              "Invalid __global__ write of size 4 bytes. Address 0x8 is out of bounds");
    EXPECT_EQ(site.block, "2,0,0");
  }
  EXPECT_FALSE(read_sanitizer_log("========= ERROR SUMMARY: 0 errors\n"));
}

TEST(StackText, KeepsEmptyFields) {
  const Stack stack = {{}, {.function = "f", .module = "a.out"}, {.file = "a b.cu", .line = 3}};
  EXPECT_EQ(stack_from_text(stack_to_text(stack)), stack);
}

}  // namespace
}  // namespace warptrace
