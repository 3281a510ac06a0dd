#include "formats/chrome/json_cursor.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
constexpr std::size_t kUnitLength = 6;

// The UTF-16 unit of an escape that `text` starts with.
std::optional<char32_t> unit_at(std::string_view text) {
  if (text.size() < kUnitLength || !text.starts_with("\\u")) return std::nullopt;
  unsigned unit = 0;
  const char* end = text.data() + kUnitLength;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

bool is_escape(std::string_view text) {
  return (text.size() > 1 && kEscapeLetters.find(text[1]) != std::string_view::npos) ||
         unit_at(text);
}

// Takes a whole run of \u escapes, since one character may need two.
void unescape(std::string_view& text, std::string& out) {
  if (!unit_at(text)) {
    out += kEscaped[kEscapeLetters.find(text[1])];
    return text.remove_prefix(2);
  }
  Utf16Decoder decoder;
  for (; const std::optional<char32_t> unit = unit_at(text); text.remove_prefix(kUnitLength))
    decoder.add(*unit, out);
  decoder.finish(out);
}

// In C:\temp\new every backslash happens to start a valid escape.
bool has_unescaped_drive(std::string_view raw) {
  const std::size_t colon = raw.find(":\\");
  if (colon == std::string_view::npos || colon == 0 || colon + 2 >= raw.size()) return false;
  const bool starts_word = colon == 1 || raw[colon - 2] == ' ' || raw[colon - 2] == '(';
  return starts_word && raw[colon - 1] >= 'C' && raw[colon - 1] <= 'Z' &&
         contains("bfnrt", raw.substr(colon + 2, 1)) && !contains(raw, "\\\\") &&
         !contains(raw, "\\\"");
}

// Returns whether it held characters that JSON forbids.
bool decode(std::string_view raw, bool has_escapes, std::string& out) {
  bool is_faulty = false;
  while (!raw.empty()) {
    if (has_escapes && raw.front() == '\\' && is_escape(raw)) {
      unescape(raw, out);
      continue;
    }
    const std::optional<char32_t> character = pop_code_point(raw);
    is_faulty |= !character || *character < ' ';
    append_utf8(out, character.value_or(kReplacementCharacter));
  }
  return is_faulty;
}

}  // namespace

void JsonRepairs::operator+=(const JsonRepairs& more) {
  bare_words += more.bare_words;
  missing_values += more.missing_values;
  backslashes += more.backslashes;
  quotes += more.quotes;
  characters += more.characters;
  lost_events += more.lost_events;
  lost_metadata += more.lost_metadata;
}

void JsonCursor::refuse_depth() {
  throw Error(concat("its JSON is nested over ", kDeepest, " levels deep, as no trace is"),
              "Check that it is the file that the profiler wrote.");
}

// What follows a value is another key, or the ends of objects and lists and then a comma.
bool JsonCursor::fits_after_string(const char* at, bool needs_key) const {
  constexpr std::ptrdiff_t kLongestKey = 100;
  const auto skip_space = [&at] {
    while (is_space(*at)) ++at;
  };
  bool has_closed = false;
  for (skip_space(); !needs_key && (*at == '}' || *at == ']'); skip_space()) {
    has_closed = true;
    ++at;
  }
  if (at >= end_) return true;
  if (*at++ != ',') return false;
  skip_space();
  if (has_closed) return *at == '"' || *at == '{' || *at == '[' || at >= end_;
  if (*at != '"') return at >= end_;
  const char* limit = at + std::min(kLongestKey, end_ - at);
  at = std::find(at + 1, limit, '"');
  if (at == limit) return at == end_;
  ++at;
  skip_space();
  return *at == ':' || at >= end_;
}

std::string_view JsonCursor::unusual_string(bool guess) {
  const char* start = at_;
  bool is_path = false;  // one invalid escape shows that no backslash is meant as one
  bool has_quotes = false;
  for (;; ++at_) {
    at_ = find_special(at_);
    if (*at_ == '\0') return fail();  // the end, or a hole that a crash left in the file
    if (*at_ == '"') {
      if (!guess || fits_after_string(at_ + 1, false)) break;
      has_quotes = true;
    } else if (*at_ != '\\') {
      continue;
    } else if (!is_escape({at_, end_}) ||
               (guess && at_[1] == '"' && fits_after_string(at_ + 2, !is_path))) {
      is_path = true;
    } else {
      ++at_;
    }
  }
  const std::string_view raw(start, at_++);
  is_path |= has_unescaped_drive(raw);
  std::string& text = strings_.emplace_back();
  repairs.characters += decode(raw, !is_path, text) ? 1U : 0U;
  repairs.backslashes += is_path ? 1U : 0U;
  repairs.quotes += has_quotes ? 1U : 0U;
  return text;
}

// When guessing, it ends at the first quote before a comma or the end of the list.
void JsonCursor::skip_listed_string() {
  if (quotes_ == Quotes::kStrict) {
    string(false);
    return;
  }
  const char* start = at_;
  for (; *at_ != '\0'; ++at_) {
    if (*at_ != '"') continue;
    const char* next = at_ + 1;
    while (is_space(*next)) ++next;
    if (*next != ',' && *next != ']') continue;
    repairs.quotes += std::find(start, at_, '"') != at_ ? 1U : 0U;
    ++at_;
    return;
  }
  fail();
}

std::string_view JsonCursor::other_value(const char* start) {
  at_ = start;
  if (*at_ == '{') {
    members([this](std::string_view) { value(); });
    return {start, at_};
  }
  if (*at_ == '[') {
    elements([this] {
      if (take('"')) return skip_listed_string();
      value();
    });
    return {start, at_};
  }
  while (static_cast<unsigned char>(*at_) > ' ' && std::strchr(",}]{[\":", *at_) == nullptr) ++at_;
  // A bare value may be several words, such as a C type.
  while (at_ > start && *start > '9' && *at_ == ' ' && at_[1] >= 'A' && at_[1] <= 'z' &&
         at_[1] != ']') {
    for (++at_; *at_ > ' ' && std::strchr(",}]{[\":", *at_) == nullptr;) ++at_;
  }
  const std::string_view word(start, at_);
  if (word == "null") return {};
  if (word.empty()) {
    ++repairs.missing_values;
  } else if (word != "true" && word != "false" && !std::ranges::all_of(word, [](char c) {
               return is_in_number(c) || c == 'e' || c == 'E' || c == '+';
             })) {
    ++repairs.bare_words;
  }
  return word;
}

}  // namespace warptrace
