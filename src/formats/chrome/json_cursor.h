// A JSON reader for text that may be broken or end at any byte. JSON libraries stop at the first
// fault, and profilers are known to write several kinds.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>

namespace warptrace {

struct JsonRepairs {
  std::uint64_t bare_words = 0;  // such as inf
  std::uint64_t missing_values = 0;
  std::uint64_t backslashes = 0;
  std::uint64_t quotes = 0;
  std::uint64_t characters = 0;  // strings with control characters or invalid UTF-8
  std::uint64_t lost_events = 0;
  std::uint64_t lost_metadata = 0;

  void operator+=(const JsonRepairs& more);
};

// Holds the strings that had to be decoded; the others are views of the text.
using JsonStrings = std::deque<std::string>;

class JsonCursor {
 public:
  // The text must be followed by this many zero bytes, which spare a bounds check for each byte.
  static constexpr std::size_t kPadding = 16;
  static constexpr int kDeepest = 256;

  enum class Quotes {
    kStrict,
    kGuess,  // a quote ends a string only if what follows fits
  };

  JsonCursor(std::string_view text, JsonStrings& strings)
      : at_(text.data()), end_(text.data() + text.size()), strings_(strings) {}

  // Starts over at `position`.
  void restart(const char* position, Quotes quotes) {
    at_ = position;
    quotes_ = quotes;
    has_failed_ = false;
    depth_ = 0;
    repairs = {};
  }

  const char* position() const { return at_; }
  bool has_failed() const { return has_failed_; }
  // After a failure: whether more text might have prevented it.
  bool is_at_end() const { return at_ >= end_; }

  // The next byte that is not white space.
  char peek() {
    while (is_space(*at_)) ++at_;
    return *at_;
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  // Reads `"key":`.
  std::string_view key() {
    if (!take('"')) return fail();
    const std::string_view text = string(false);
    return take(':') ? text : fail();
  }

  // A string's content, or the text of any other value. Empty if it is null or missing.
  std::string_view value() {
    if (take('"')) return string(quotes_ == Quotes::kGuess);
    const char* start = at_;
    while (is_in_number(*at_)) ++at_;
    if (at_ != start && (*at_ == ',' || *at_ == '}' || *at_ == ']')) return {start, at_};
    return other_value(start);
  }

  // Calls `visit(key)`, which must read the value. Anything but an object is skipped.
  template <class Visit>
  void members(const Visit& visit) {
    sequence('{', '}', [&] {
      const std::string_view name = key();
      if (!has_failed_) visit(name);
    });
  }

  template <class Visit>
  void elements(const Visit& visit) {
    sequence('[', ']', visit);
  }

  JsonRepairs repairs;

 private:
  static bool is_space(char c) {
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
  }
  static bool is_in_number(char c) { return (c >= '0' && c <= '9') || c == '.' || c == '-'; }

  // The first quote, backslash, control character or byte outside ASCII.
  static const char* find_special(const char* at) {
    using Bytes = signed char __attribute__((vector_size(kPadding)));
    for (;; at += sizeof(Bytes)) {
      Bytes bytes;
      std::memcpy(&bytes, at, sizeof bytes);
      const Bytes found = (bytes == '"') | (bytes == '\\') | (bytes < ' ');
      std::uint64_t halves[2];
      std::memcpy(halves, &found, sizeof halves);
      if (halves[0] != 0) return at + std::countr_zero(halves[0]) / 8;
      if (halves[1] != 0) return at + 8 + std::countr_zero(halves[1]) / 8;
    }
  }

  template <class Visit>
  void sequence(char open, char close, const Visit& visit) {
    if (!take(open)) {
      value();
      return;
    }
    if (++depth_ > kDeepest) refuse_depth();
    while (!take(close)) {
      visit();
      if (!has_failed_ && !take(',') && *at_ != close) fail();
      if (has_failed_) return;
    }
    --depth_;
  }

  // After the opening quote.
  std::string_view string(bool guess) {
    const char* start = at_;
    const char* special = find_special(start);
    if (*special != '"' || guess) return unusual_string(guess);
    at_ = special + 1;
    return {start, special};
  }

  std::string_view unusual_string(bool guess);
  void skip_listed_string();
  std::string_view other_value(const char* start);
  bool fits_after_string(const char* at, bool needs_key) const;
  [[noreturn]] static void refuse_depth();

  std::string_view fail() {
    has_failed_ = true;
    return {};
  }

  const char* at_;
  const char* end_;
  JsonStrings& strings_;
  Quotes quotes_ = Quotes::kStrict;
  bool has_failed_ = false;
  int depth_ = 0;
};

}  // namespace warptrace
