#include "report/place_text.h"

#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"

namespace warptrace {
namespace {

void write_line(Page& page, std::string_view lead, const SourceLine& line,
                const std::vector<std::string>& remarks) {
  const std::string place =
      line.with_function() + (remarks.empty() ? "" : concat(" (", join(remarks, ", "), ")"));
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

void write_places(Page& page, const std::vector<LineShare>& places) {
  constexpr std::size_t kMaxShown = 3;
  if (places.empty()) return;
  Time all = 0;
  for (const LineShare& place : places) accumulate(all, place.time);
  const LineShare& first = places.front();
  write_line(page, first.is_after ? "after" : "at", first, remarks_on(first, all));
  if (const std::optional<SourceLine>& inside = first.inside) {
    page.put("  inside ", Tone::kAccent)
        .put(concat(inside->package(), ": ", inside->with_function()));
    page.end_line();
  }
  if (first.caller) write_line(page, "from", *first.caller, {});
  for (std::size_t at = 1; at < std::min(places.size(), kMaxShown); ++at) {
    if (places[at].time >= all / 5)
      write_line(page, "and", places[at], remarks_on(places[at], all));
  }
}

}  // namespace warptrace
