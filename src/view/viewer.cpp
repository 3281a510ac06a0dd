#include "view/viewer.h"

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
#include "view/messages.h"
#include "view/page.h"
#include "view/search.h"

namespace warptrace {
namespace {

constexpr Time kMaxPixels = 20'000;
constexpr std::size_t kMaxLanesAtOnce = 1000;

std::string random_token() {
  std::random_device random;
  std::string token;
  while (token.size() < 32) token += "0123456789abcdef"[random() % 16];
  return token;
}

// Takes as long wherever they differ, so that the token cannot be guessed bit by bit.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (std::size_t at = 0; at < secret.size(); ++at) difference |= text[at] ^ secret[at];
  return difference == 0;
}

// Any port will do, since a forwarded one may differ from ours.
bool is_loopback(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && parse_number<std::uint16_t>(host.substr(colon + 1)))
    host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

template <class Number>
Number number_in(std::string_view text, std::string_view key, Number least, Number most) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number || *number < least || *number > most)
    throw Error(concat(key, " must be a whole number from ", least, " to ", most));
  return *number;
}

// Half the size of a Block, and exact to a thousandth of a pixel.
struct SentBlock {
  float start;  // from the grid's
  float end;
  float amount;
  std::uint32_t count;
  std::uint32_t tag;  // in a plot, the bits of a float
  std::uint32_t index;
};

std::vector<SentBlock> to_send(const Scene& scene, const std::vector<Index>& lanes,
                               const Picture& picture, Time from) {
  std::vector<SentBlock> sent;
  for (std::size_t at = 0; at < lanes.size(); ++at) {
    const bool is_plot = scene.track_of(lanes[at]).is_plot();
    for (const Block& block : picture.lanes[at]) {
      sent.push_back({static_cast<float>(block.start - from), static_cast<float>(block.end - from),
                      static_cast<float>(block.amount), block.count,
                      is_plot ? std::bit_cast<std::uint32_t>(static_cast<float>(block.tag))
                              : static_cast<LabelId>(block.tag),
                      block.heaviest});
    }
  }
  return sent;
}

}  // namespace

HttpResponse json_response(const std::function<void(JsonWriter&)>& write_members) {
  JsonWriter json(JsonWriter::Layout::kOneLine);
  json.object([&] { write_members(json); });
  return {.type = "application/json", .body = json.text()};
}

Viewer::Viewer(const TraceView& view, const std::string& title, Routes more)
    : root_(concat("/", random_token(), "/")),
      more_(std::move(more)),
      view_(view),
      scene_(view),
      outline_(outline_json(scene_, title, view.scope().window())),
      first_inspector_(scene_, false) {}

void Viewer::analyse(std::optional<Report> report) {
  try {
    if (!report) report = make_report(view_);
    analysis_ = {.type = "application/json", .body = analysis_json(*std::move(report))};
    inspector_.emplace(scene_, true);
    scene_.add_idle_gaps();
  } catch (const std::bad_alloc&) {
    analysis_ = {.status = 500, .body = "there is not enough memory for the findings"};
  }
  is_analysed_ = true;
}

HttpResponse Viewer::answer(const HttpRequest& request) const {
  if (!is_loopback(request.host)) return {.status = 403, .body = "Open it as localhost.\n"};
  if (!starts_with_secret(request.path, root_))
    return {.status = 403, .body = "Open the whole address that warptrace view printed.\n"};
  try {
    const std::string_view name = std::string_view(request.path).substr(root_.size());
    std::optional<HttpResponse> other = more_ ? more_(name, request.query) : std::nullopt;
    return other ? *std::move(other) : route(name, request.query);
  } catch (const Error& error) {
    return {.status = 400, .body = concat(error.what(), "\n")};
  }
}

HttpResponse Viewer::page_or_sign_of_life(std::string_view name) {
  return name.empty()
             ? HttpResponse{.type = "text/html; charset=utf-8", .body = viewer_page("", "")}
             : HttpResponse();
}

HttpResponse Viewer::route(std::string_view name, const Query& query) const {
  if (name.empty() || name == "alive") return page_or_sign_of_life(name);
  if (name == "parts") return {.type = "application/json", .body = "null"};
  if (name == "outline") return {.type = "application/json", .body = outline_};
  if (name == "analysis") return is_analysed_ ? analysis_ : HttpResponse{.status = 202};
  if (name == "picture") return picture(query);
  if (name == "details") return details(query);
  if (name == "totals") return totals(query);
  if (name == "search") return search(query);
  if (name == "marks") return marks(query);
  if (name == "count") {
    return json_response(
        [&](JsonWriter& json) { json.field("count", Search(scene_, query["text"]).count()); });
  }
  return {.status = 404, .body = "There is no such page.\n"};
}

Time Viewer::time_in(const Query& query, std::string_view key) const {
  return shifted(scene_.trace.origin, number_in(query[key], key, -kForever, kForever));
}

Place Viewer::place_in(const Query& query) const {
  const Place place{number_in(query["lane"], "lane", Index{0}, kNone),
                    number_in(query["index"], "index", Index{0}, kNone)};
  if (place.lane >= scene_.lane_count() || scene_.track_of(place.lane).is_plot() ||
      place.index >= scene_.lane(place.lane).size())
    throw Error("there is no such slice");
  return place;
}

Grid Viewer::grid_in(const Query& query) const {
  const Grid grid{time_in(query, "from"), time_in(query, "to"),
                  number_in(query["step"], "step", Time{1}, kForever)};
  if (grid.to <= grid.from || (grid.to - grid.from) / grid.step > kMaxPixels)
    throw Error(concat("from and to must lie 1 to ", kMaxPixels, " steps apart"));
  return grid;
}

HttpResponse Viewer::picture(const Query& query) const {
  const Grid grid = grid_in(query);
  std::vector<Index> lanes;
  for (const std::string_view lane : split(query["lanes"], ',')) {
    lanes.push_back(number_in(lane, "each of lanes", Index{0}, kNone));
    if (lanes.back() >= scene_.lane_count()) throw Error("there is no such lane");
  }
  if (lanes.size() > kMaxLanesAtOnce) throw Error("that is more lanes than a screen has");
  const Picture picture(scene_, lanes, grid);
  const HttpResponse header =
      json_response([&](JsonWriter& json) { write_picture(json, scene_, picture, false); });
  const std::vector<SentBlock> sent = to_send(scene_, lanes, picture, grid.from);
  return {.type = "application/octet-stream",
          .body = pack(header.body, std::as_bytes(std::span(sent)))};
}

HttpResponse Viewer::details(const Query& query) const {
  const Place place = place_in(query);
  const Inspector& inspector = is_analysed_ && inspector_ ? *inspector_ : first_inspector_;
  const Details details = inspector.inspect(place);
  return json_response([&](JsonWriter& json) {
    json.key("slice").object([&] {
      write_slice(json, scene_, place);
      write_full_name(json, scene_.labels,
                      static_cast<LabelId>(scene_.lane(place.lane).at(place.index).tag));
    });
    write_details(json, details);
    json.key("linked").objects(
        details.links, [&](const Details::Link& link) { write_slice(json, scene_, link.place); });
  });
}

HttpResponse Viewer::search(const Query& query) const {
  Position from{.start = time_in(query, "start")};
  if (!query["lane"].empty()) {
    const Place place = place_in(query);
    from = {scene_.lane(place.lane).at(place.index).start, place.lane, place.index};
  }
  const auto found = Search(scene_, query["text"]).next(from, query["backwards"] == "1");
  return json_response([&](JsonWriter& json) {
    if (found)
      json.key("slice").object([&] { write_slice(json, scene_, {found->lane, found->index}); });
  });
}

HttpResponse Viewer::marks(const Query& query) const {
  const std::vector<bool> pixels = Search(scene_, query["text"]).mark(grid_in(query));
  return json_response([&](JsonWriter& json) {
    json.key("pixels").array([&] {
      for (std::size_t pixel = 0; pixel < pixels.size(); ++pixel) {
        if (pixels[pixel]) json.value(pixel);
      }
    });
  });
}

HttpResponse Viewer::totals(const Query& query) const {
  const Interval window{time_in(query, "from"), time_in(query, "to")};
  if (window.end <= window.start) throw Error("from must come before to");
  return json_response([&](JsonWriter& json) {
    json.key("totals").array([&] {
      for (const Track& track : scene_.tracks) {
        if (!style_of(track.kind).has_totals) continue;
        for (const TagTotal& total : total_by_tag(scene_, track, window)) {
          json.object([&] {
            json.field("lane", track.first_lane);
            json.field("count", total.count);
            json.field("time", total.time);
            json.field("tag", total.tag);
            if (!track.is_plot()) write_label(json, scene_.labels, static_cast<LabelId>(total.tag));
          });
        }
      }
    });
  });
}

}  // namespace warptrace
