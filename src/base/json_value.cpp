#include "base/json_value.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  JsonValue document() {
    JsonValue root = value(0);
    skip_space();
    if (at_ < text_.size()) fail("more text follows the JSON");
    return root;
  }

 private:
  static constexpr int kDeepest = 64;

  [[noreturn]] void fail(std::string_view what) const {
    const auto line = std::ranges::count(text_.substr(0, at_), '\n') + 1;
    throw Error(concat("line ", line, ": ", at_ < text_.size() ? what : "the JSON is cut short"));
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(char wanted) {
    skip_space();
    if (at_ == text_.size() || text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  void expect(char wanted) {
    if (!take(wanted)) fail(concat("'", wanted, "' is missing"));
  }

  char next() {
    if (at_ == text_.size()) fail("");
    return text_[at_++];
  }

  char32_t hexadecimal_unit() {
    const std::string_view digits = text_.substr(at_, 4);
    unsigned unit = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr;
    if (end - digits.data() != 4) fail("\\u needs four hexadecimal digits");
    at_ += 4;
    return unit;
  }

  void unescape(std::string& out) {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    const char letter = next();
    if (letter != 'u') {
      if (kLetters.find(letter) == std::string_view::npos) fail("a backslash escapes nothing");
      out += kMeanings[kLetters.find(letter)];
      return;
    }
    Utf16Decoder decoder;
    decoder.add(hexadecimal_unit(), out);
    while (text_.substr(at_, 2) == "\\u") {
      at_ += 2;
      decoder.add(hexadecimal_unit(), out);
    }
    decoder.finish(out);
  }

  std::string rest_of_string() {
    std::string out;
    for (char letter = next(); letter != '"'; letter = next()) {
      if (letter == '\\') {
        unescape(out);
      } else {
        out += letter;
      }
    }
    return out;
  }

  JsonValue container(JsonValue::Kind kind, char closer, int depth) {
    if (depth == kDeepest) fail("it is nested too deeply");
    JsonValue result{.kind = kind};
    if (take(closer)) return result;
    do {
      std::string key;
      if (kind == JsonValue::Kind::kObject) {
        expect('"');
        key = rest_of_string();
        expect(':');
      }
      result.items.push_back(value(depth + 1));
      result.items.back().key = std::move(key);
    } while (take(','));
    expect(closer);
    return result;
  }

  JsonValue value(int depth) {
    using enum JsonValue::Kind;
    if (take('{')) return container(kObject, '}', depth);
    if (take('[')) return container(kArray, ']', depth);
    if (take('"')) return {.kind = kString, .text = rest_of_string()};
    const std::string word(text_.substr(at_, text_.find_first_of(",]} \t\r\n", at_) - at_));
    const bool is_boolean = word == "true" || word == "false";
    if (!is_boolean && word != "null" && !parse_number<double>(word)) fail("a value is missing");
    at_ += word.size();
    if (word == "null") return {};
    return {.kind = is_boolean ? kBoolean : kNumber, .text = word};
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

JsonValue JsonValue::parse(std::string_view text) { return Parser(text).document(); }

const JsonValue& JsonValue::operator[](std::string_view name) const {
  static const JsonValue absent;
  const auto found = std::ranges::find(items, name, &JsonValue::key);
  return kind == Kind::kObject && found != items.end() ? *found : absent;
}

}  // namespace warptrace
