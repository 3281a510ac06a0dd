#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "formats/chrome/document.h"
#include "formats/input.h"

namespace warptrace {
namespace {

struct Transcript : ChromeHandler {
  void on_events(std::span<const ChromeEvent> events) override {
    for (const ChromeEvent& event : events) {
      lines.push_back(concat(event.name, "@", event.end, event.text(Arg::kStream)));
    }
  }
  void on_metadata(std::string_view key, std::string_view text) override {
    lines.push_back(concat(key, "=", text));
  }

  Transcript(std::string_view text, std::size_t piece_size) {
    Input input(text);
    summary = read_chrome_document(input.bytes(), *this, piece_size);
  }

  std::vector<std::string> lines;
  DocumentSummary summary;
};

// Much of it looks like the boundary between two events, and is none.
constexpr std::string_view kTricky = R"json({"list": [{"ph": "X"}, {"ph": "X"}], "traceEvents": [
  {"ph": "X", "name": "}, {\"ph\": \"X\"}", "ts": 1, "dur": 1},
  {"ph": "X", "name": "b", "ts": 2, "dur": 1, "args": {"in": [{"a": 1}, {"ph": "X"}], "stream": 7}},
  {"ph": "X", "name": "say "hi", ok", "ts": 3, "dur": 1, "args": {"rate": inf}},
  {"ph": "X", "name": "\u00e9\ud83d\ude80", "ts": 4, "dur": 1}
], "base": 1234})json";

TEST(ChromeDocument, ReadsTheSameInPiecesOfAnySize) {
  const std::vector<std::string> expected = {R"(list=[{"ph": "X"}, {"ph": "X"}])",
                                             R"(}, {"ph": "X"}@2000)",
                                             "b@30007",
                                             R"(say "hi", ok@4000)",
                                             "é🚀@5000",
                                             "base=1234"};
  for (std::size_t size = 1; size <= kTricky.size(); ++size) {
    const Transcript read(kTricky, size);
    ASSERT_EQ(read.lines, expected) << size;
    EXPECT_EQ(read.summary.repairs.quotes + read.summary.repairs.bare_words, 2U) << size;
    EXPECT_FALSE(read.summary.is_cut);
  }
}

TEST(ChromeDocument, ACutAtAnyByteIsNoticedAndInventsNothing) {
  const std::vector<std::string> whole = Transcript(kTricky, 64).lines;
  for (std::size_t size = 1; size < kTricky.size(); ++size) {
    const Transcript read(kTricky.substr(0, size), 64);
    EXPECT_TRUE(read.summary.is_cut) << size;
    for (const std::string& line : read.lines) {
      EXPECT_NE(std::ranges::find(whole, line), whole.end()) << size << ": " << line;
    }
  }
}

TEST(ChromeDocument, MicrosecondsAreExact) {
  EXPECT_EQ(parse_microseconds("1712195495505582.988"), 1712195495505582988);
  EXPECT_EQ(parse_microseconds("-1.5"), -1500);
  EXPECT_EQ(parse_microseconds("1.2E+3"), 1200000);
  EXPECT_EQ(parse_microseconds("2.9999999"), 3000);
  EXPECT_EQ(parse_microseconds("4e-9"), 0);
  for (const char* text : {"", "inf", "1e99", "99999999999999999999", "1.2.3"}) {
    EXPECT_EQ(parse_microseconds(text), kMissingTime) << text;
  }
}

}  // namespace
}  // namespace warptrace
