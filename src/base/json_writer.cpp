#include "base/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/unicode.h"

namespace warptrace {

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  if (max_rows_ != kAllRows && !scopes_.empty()) scopes_.back().key = name;
  out_ += layout_ == Layout::kIndented ? ": " : ":";
  after_key_ = true;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  literal("\"");
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  while (!text.empty()) {
    const std::string_view plain(text.begin(), std::ranges::find_if_not(text, is_plain));
    out_ += plain;
    text.remove_prefix(plain.size());
    if (text.empty()) break;
    const char32_t c = pop_code_point(text).value_or(kReplacementCharacter);
    if (c == '\n') {
      out_ += "\\n";
      continue;
    }
    if (c < 0x20 || (c >= 0x7F && c <= 0x9F)) {
      constexpr std::string_view kHex = "0123456789abcdef";
      out_.append("\\u00").append(1, kHex[c >> 4]).append(1, kHex[c & 0xF]);
      continue;
    }
    if (c == '"' || c == '\\') out_ += '\\';
    append_utf8(out_, c);
  }
  out_ += '"';
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) {
    value(std::nullopt);
    return;
  }
  std::array<char, 32> buffer{};
  literal({buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr});
}

bool JsonWriter::leaves_out_object() {
  if (max_rows_ == kAllRows || after_key_ || scopes_.empty()) return false;
  if (scopes_.back().rows++ < max_rows_) return false;
  std::string path;
  for (const Scope& scope : scopes_) {
    if (!scope.key.empty()) path.append(path.empty() ? "" : ".").append(scope.key);
  }
  ++omitted_rows_[path];
  return true;
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  scopes_.emplace_back();
  first_in_scope_ = true;
}

void JsonWriter::close(char bracket) {
  scopes_.pop_back();
  if (!std::exchange(first_in_scope_, false)) break_line();
  out_ += bracket;
  if (!scopes_.empty()) return;
  out_ += '\n';
  flush();
}

void JsonWriter::literal(std::string_view text) {
  constexpr std::size_t kPieceBytes = std::size_t{64} << 10;
  if (out_.size() >= kPieceBytes) flush();
  start_value();
  out_ += text;
}

void JsonWriter::start_value() {
  if (std::exchange(after_key_, false) || scopes_.empty()) return;
  if (!std::exchange(first_in_scope_, false)) out_ += ',';
  break_line();
}

void JsonWriter::break_line() {
  if (layout_ == Layout::kIndented) out_.append("\n").append(2 * scopes_.size(), ' ');
}

void JsonWriter::flush() {
  if (!sink_) return;
  sink_(out_);
  out_.clear();
}

}  // namespace warptrace
