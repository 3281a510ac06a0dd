#include "view/terms.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

// web/src/data/matching.ts has them too.
constexpr std::array<std::string_view, 7> kTermPrefixes = {
    "kernel:", "copy:", "collective:", "call:", "range:", "line:", "operator:"};

}  // namespace

std::string cut_name(std::string_view name, std::size_t most) {
  if (name.size() <= most) return std::string(name);
  while ((static_cast<unsigned char>(name[most]) & 0xC0) == 0x80 && most > 0) --most;
  return concat(name.substr(0, most), "…");
}

std::string term_for(TermKind kind, std::string_view name) {
  constexpr std::size_t kLongest = 1000;
  const std::string shown = printable(cut_name(name, kLongest));
  return concat(kTermPrefixes[static_cast<std::size_t>(kind)], name.starts_with(':') ? " " : "",
                shown, shown == name ? "" : concat(" #", std::hash<std::string_view>()(name)));
}

std::array<std::string, 2> terms_for(const SourceLine& line) {
  const std::string function = line.line == 0 ? " " + line.function : "";
  return {term_for(TermKind::kLine, line.short_name() + function),
          term_for(TermKind::kLine, concat(line.file, ":", line.line, function))};
}

std::string term_for_copies(std::string_view direction, std::string_view host_memory) {
  return term_for(TermKind::kCopy, concat(direction, host_memory.empty() ? "" : ", ", host_memory));
}

bool is_term(std::string_view text) {
  return std::ranges::any_of(kTermPrefixes, [text](std::string_view prefix) {
    return text.starts_with(prefix) && !text.substr(prefix.size()).starts_with(':');
  });
}

}  // namespace warptrace
