#include "base/text.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/unicode.h"
#include "base/units.h"

namespace warptrace {
namespace {

TEST(Units, ParsesTimesExactly) {
  EXPECT_EQ(parse_duration("100ms"), 100'000'000);
  EXPECT_EQ(parse_duration("5m"), 300 * kSecond);
  EXPECT_EQ(parse_duration("1.000000001s"), kSecond + 1);
  EXPECT_EQ(parse_duration(".5 us"), 500);
  EXPECT_EQ(parse_duration("0"), 0);
}

TEST(Units, RefusesWhatIsNoTime) {
  for (const char* text : {"", "5", "s", "-1s", "1.2.3s", "1,5s", "2 days", "99999999999999999999s",
                           "9999999999s", ".s"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(Units, FormatsWithThreeDigits) {
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(999'600), "1.00 ms");
  EXPECT_EQ(format_duration(20'028'012), "20.0 ms");
  EXPECT_EQ(format_bytes(64 << 20), "64.0 MiB");
  EXPECT_EQ(format_bandwidth(55.14e9), "55.1 GB/s");
  EXPECT_EQ(count_of(1'000'000, "copy", "copies"), "1,000,000 copies");
}

TEST(Units, NeverRoundsAShareToNoneOrAll) {
  EXPECT_EQ(format_share(1, 1'000'000), "<0.1%");
  EXPECT_EQ(format_share(999'999, 1'000'000), ">99.9%");
  EXPECT_EQ(format_share(5, 5), "100%");
  EXPECT_EQ(format_share(0, 0), "-");
}

TEST(Unicode, SpellsOutWhatWouldSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n"), R"(a\x1b[2J\x0a)");
  EXPECT_EQ(printable("\xC2\x9B \xFF \xC0\xAF \xED\xA0\x80"), R"(\x9b \xff \xc0\xaf \xed\xa0\x80)");
  EXPECT_EQ(printable(to_utf8(std::wstring(1, L'\x202E'))), R"(\u202e)");
  EXPECT_EQ(printable("größe 核 😀"), "größe 核 😀");
}

TEST(Unicode, CutsByColumns) {
  EXPECT_EQ(elide("核核核核", 7), "核核...");
  EXPECT_EQ(elide("abc", 3), "abc");
  EXPECT_EQ(elide("abc", 2), "..");
}

TEST(Unicode, JoinsSurrogatePairs) {
  EXPECT_EQ(to_utf8(L"\xD83D\xDE00 \xD83D"), "😀 \xEF\xBF\xBD");
}

TEST(Text, QuotesForAShell) {
  EXPECT_EQ(shell_join({"a.py", "x y", "it's", "", "$HOME"}), R"(a.py 'x y' 'it'\''s' '' '$HOME')");
}

TEST(Text, MatchesWildcards) {
  EXPECT_TRUE(matches_wildcard("libcupti.so.12", "lib*.so*"));
  EXPECT_FALSE(matches_wildcard("libcupti_static.a", "libcupti.so*"));
}

TEST(JsonWriter, WritesValidJsonWhateverGoesIn) {
  JsonWriter json;
  json.object([&] {
    json.field("text", "\"\\\n\xFF");
    json.field("unknown", std::optional<int>());
    json.field("nan", std::nan(""));
    json.key("rows").array([] {});
  });
  EXPECT_EQ(json.text(),
            "{\n  \"text\": \"\\\"\\\\\\n\xEF\xBF\xBD\",\n  \"unknown\": null,\n"
            "  \"nan\": null,\n  \"rows\": []\n}\n");
}

TEST(JsonWriter, ASinkGetsTheSameTextInPieces) {
  const auto write = [](JsonWriter& json) {
    json.array([&] {
      for (int row = 0; row < 20'000; ++row) json.object([&] { json.field("row", row); });
    });
  };
  std::vector<std::string> pieces;
  JsonWriter streamed([&](std::string_view piece) { pieces.emplace_back(piece); });
  JsonWriter whole;
  write(streamed);
  write(whole);
  EXPECT_GT(pieces.size(), 2U);
  EXPECT_EQ(join(pieces, ""), whole.text());
}

}  // namespace
}  // namespace warptrace
