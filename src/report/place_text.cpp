#include "report/place_text.h"

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"

namespace warptrace {
namespace {

void write_line(Page& page, const PlaceLine& said) {
  const auto& [lead, place, line, is_in_package] = said;
  if (is_in_package) return page.put(concat("  ", lead, " "), Tone::kAccent).put(place).end_line();
  page.put(concat("  ", lead, " "), Tone::kAccent).put(place, Tone::kStrong);
  if (!line.source.empty()) {
    const std::size_t width = lead.size() + display_width(printable(place + line.source)) + 6;
    page.put(":");
    if (width > page.width()) page.end_line();
    page.put(width > page.width() ? "       " : "  ").put(line.source);
  }
  page.end_line();
}

std::vector<std::string> remarks_on(const LineShare& place, Time all) {
  std::vector<std::string> remarks;
  if (!place.operator_name.empty() && !place.is_after)
    remarks.push_back(elide(place.operator_name, 40));
  if (place.in_backward_pass > place.time / 5) {
    remarks.emplace_back(place.in_backward_pass > place.time / 5 * 4 ? "its backward pass"
                                                                     : "with its backward pass");
  }
  if (place.time < all / 10 * 9) remarks.push_back(format_share(place.time, all));
  if (place.line == 0) remarks.emplace_back("build it with -g for the line");
  return remarks;
}

}  // namespace

std::vector<PlaceLine> describe_places(const std::vector<LineShare>& places) {
  constexpr std::size_t kMaxShown = 3;
  if (places.empty()) return {};
  Time all = 0;
  for (const LineShare& place : places) accumulate(all, place.time);
  std::vector<PlaceLine> lines;
  const auto add = [&](const char* lead, const LineShare& place) {
    const std::string remarks = join(remarks_on(place, all), ", ");
    lines.push_back(
        {lead, place.with_function() + (remarks.empty() ? "" : concat(" (", remarks, ")")), place});
  };
  const LineShare& first = places.front();
  add(first.is_after ? "after" : "at", first);
  if (const std::optional<SourceLine>& inside = first.inside)
    lines.push_back(
        {"inside", concat(inside->package(), ": ", inside->with_function()), *inside, true});
  if (first.caller) lines.push_back({"from", first.caller->with_function(), *first.caller});
  for (std::size_t at = 1; at < std::min(places.size(), kMaxShown); ++at) {
    if (places[at].time >= all / 5) add("and", places[at]);
  }
  return lines;
}

void write_places(Page& page, const std::vector<LineShare>& places) {
  for (const PlaceLine& line : describe_places(places)) write_line(page, line);
}

}  // namespace warptrace
