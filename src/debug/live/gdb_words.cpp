#include "debug/live/gdb_words.h"

#include <algorithm>

#include "base/text.h"

namespace warptrace {
namespace {

char take(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

bool starts_octal(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '7';
}

// What follows a backslash.
char take_escape(std::string_view& text) {
  if (starts_octal(text)) {
    int value = 0;
    for (int digit = 0; digit < 3 && starts_octal(text); ++digit)
      value = 8 * value + take(text) - '0';
    return static_cast<char>(value);
  }
  constexpr std::string_view kLetters = "abefnrt";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t";
  const char letter = take(text);
  const std::size_t at = kLetters.find(letter);
  return at == std::string_view::npos ? letter : kMeanings[at];
}

}  // namespace

// Quotes would not do: inside them, GDB still takes a backslash for an escape.
std::string gdb_join(const std::vector<std::string>& words) {
  constexpr std::string_view kSpecial = " \t\r\v\f!\"#$&'()*;<>?[\\]^`{|}~";
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    std::string& text = quoted.emplace_back(word.empty() ? "''" : "");
    for (const char letter : word) {
      if (kSpecial.find(letter) != std::string_view::npos) text += '\\';
      text += letter == '\n' ? "'\n'" : std::string(1, letter);
    }
  }
  // GDB trims a command's end, escaped or not.
  return join(quoted, " ") + (!words.empty() && trim(words.back()) != words.back() ? "''" : "");
}

std::string octal_escape(unsigned char code) {
  return concat("\\", code / 64, code / 8 % 8, code % 8);
}

std::string mi_quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '\n') {
      quoted += "\\n";
    } else if (code < ' ' || code == 0x7f) {
      quoted += octal_escape(code);
    } else {
      quoted += concat(letter == '"' || letter == '\\' ? "\\" : "", letter);
    }
  }
  return quoted + '"';
}

std::string pop_mi_word(std::string_view& text) {
  text = trim(text);
  if (!text.starts_with('"')) {
    std::string word(text.substr(0, text.find(' ')));
    text.remove_prefix(word.size());
    return word;
  }
  take(text);
  std::string word;
  while (!text.empty()) {
    const char letter = take(text);
    if (letter == '"') break;
    word += letter == '\\' && !text.empty() ? take_escape(text) : letter;
  }
  return word;
}

}  // namespace warptrace
