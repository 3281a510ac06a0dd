#include "http/query.h"

#include <charconv>

#include "base/text.h"

namespace warptrace {
namespace {

std::string decode(std::string_view text) {
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = 0;
    if (text.size() > 2 && text[0] == '%' &&
        std::from_chars(&text[1], text.data() + 3, byte, 16).ptr == text.data() + 3) {
      plain += static_cast<char>(byte);
      text.remove_prefix(2);
    } else {
      plain += text[0] == '+' ? ' ' : text[0];
    }
  }
  return plain;
}

}  // namespace

Query::Query(std::string_view encoded) {
  for (const std::string_view pair : split(encoded, '&')) {
    const std::size_t equals = pair.find('=');
    if (equals != std::string_view::npos)
      values_[decode(pair.substr(0, equals))] = decode(pair.substr(equals + 1));
  }
}

std::string_view Query::operator[](std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::string_view() : found->second;
}

}  // namespace warptrace
