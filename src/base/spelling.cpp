#include "base/spelling.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

std::string from_utf16(std::string_view bytes, std::endian order) {
  std::string text;
  Utf16Decoder decoder;
  decoder.add_bytes(bytes, order, text);
  decoder.finish(text);
  return text;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view text_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

std::string decode_text(std::string_view bytes) {
  const bool has_two = bytes.size() >= 2;
  const bool is_big = bytes.starts_with("\xFE\xFF") || (has_two && bytes[0] == '\0');
  const bool is_little = bytes.starts_with("\xFF\xFE") || (has_two && bytes[1] == '\0');
  const std::string whole = is_big || is_little
                                ? from_utf16(bytes, is_big ? std::endian::big : std::endian::little)
                                : std::string(bytes);
  std::string_view text = whole;
  while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string lines;
  lines.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") lines += text[at] == '\r' ? '\n' : text[at];
  }
  return lines;
}

std::size_t edit_distance(std::string_view first, std::string_view second) {
  std::vector<std::size_t> two_back(second.size() + 1);
  std::vector<std::size_t> previous(second.size() + 1);
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= first.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= second.size(); ++j) {
      const std::size_t change = first[i - 1] == second[j - 1] ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && first[i - 1] == second[j - 2] && first[i - 2] == second[j - 1])
        row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row.back();
}

std::vector<std::string> nearest_names(std::string_view typed, std::vector<std::string> names,
                                       std::size_t count) {
  const std::string wanted = lower_case(typed);
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (std::string& name : names)
    ranked.emplace_back(edit_distance(wanted, lower_case(name)), std::move(name));
  std::ranges::sort(ranked);
  names.clear();
  for (auto& [distance, name] : ranked) {
    if (names.size() < count && (names.empty() || names.back() != name)) names.push_back(name);
  }
  return names;
}

}  // namespace warptrace
