#include "symbols/fault_messages.h"

#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::string between(std::string_view text, std::string_view before, std::string_view after) {
  const std::size_t start = text.find(before);
  if (start == kNowhere) return {};
  text.remove_prefix(start + before.size());
  return std::string(text.substr(0, text.find(after)));
}

// FILE:LINE, where FILE may hold colons.
void read_place(std::string_view place, StackFrame& frame) {
  const std::size_t colon = place.rfind(':');
  const auto line = parse_number<std::uint32_t>(place.substr(colon + 1));
  if (colon == kNowhere || !line) return;
  frame.file = place.substr(0, colon);
  frame.line = *line;
}

// FUNCTION+0x80 in FILE:LINE, or before CUDA 12.3: 0x80 in FILE:LINE:FUNCTION
StackFrame sanitizer_frame(std::string_view text) {
  StackFrame frame;
  if (const std::size_t offset = text.rfind("+0x"); offset != kNowhere) {
    frame.function = text.substr(0, offset);
    read_place(between(text.substr(offset), " in ", "\n"), frame);
    return frame;
  }
  const std::string rest = between(text, " in ", "\n");
  for (std::size_t colon = rest.find(':'); colon != kNowhere && frame.line == 0;
       colon = rest.find(':', colon + 1)) {
    read_place(std::string_view(rest).substr(0, colon), frame);
    if (frame.line != 0) frame.function = rest.substr(colon + 1);
  }
  if (frame.line == 0) frame.function = rest;
  return frame;
}

}  // namespace

// FILE:LINE: FUNCTION: block: [0,0,0], thread: [7,0,0] Assertion `CONDITION` failed.
std::optional<FaultSite> read_failed_assert(std::string_view printed) {
  for (const std::string_view row : split(printed, '\n')) {
    if (!matches_wildcard(trim(row), "*: block: [*], thread: [*] Assertion `*` failed.")) continue;
    StackFrame frame;
    for (std::size_t end = row.find(": "); end != kNowhere && frame.line == 0;
         end = row.find(": ", end + 1)) {
      read_place(row.substr(0, end), frame);
    }
    const std::string rest = between(row, "] Assertion `", "\n");
    return FaultSite{.detail = concat("assert(", rest.substr(0, rest.rfind('`')), ")"),
                     .block = between(row, "block: [", "]"),
                     .thread = between(row, "thread: [", "]"),
                     .stack = {frame},
                     .source = "the assert's message"};
  }
  return std::nullopt;
}

std::optional<FaultSite> read_sanitizer_log(std::string_view log) {
  constexpr std::string_view kMargin = "=========";
  FaultSite site{.source = "compute-sanitizer"};
  std::string_view heading;
  for (const std::string_view row : split(log, '\n')) {
    if (!row.starts_with(kMargin)) continue;
    const std::string_view text = trim(row.substr(kMargin.size()));
    if (site.stack.empty() && text.starts_with("at ")) {
      site.detail = heading;
      site.stack.push_back(sanitizer_frame(text.substr(3)));
    } else if (site.stack.empty()) {
      heading = text;
    } else if (text.empty() || text.starts_with("Saved host backtrace")) {
      break;
    } else if (text.starts_with("by thread (")) {
      site.thread = between(text, "thread (", ")");
      site.block = between(text, "block (", ")");
    } else if (text.starts_with("Device Frame:")) {
      site.stack.push_back(sanitizer_frame(trim(between(text, ":", "\n"))));
    } else {
      site.detail += concat(text.starts_with("and ") ? " " : ". ", text);
    }
  }
  return site.stack.empty() ? std::nullopt : std::optional(site);
}

}  // namespace warptrace
