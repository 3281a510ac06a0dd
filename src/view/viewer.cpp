#include "view/viewer.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
#include "view/analysis_json.h"
#include "view/ledger.h"
#include "view/messages.h"

namespace warptrace {
namespace {

constexpr Time kMaxPixels = 20'000;
constexpr std::size_t kMaxLanesAtOnce = 1000;

template <class Number>
Number number_in(std::string_view text, std::string_view key, Number least, Number most) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number || *number < least || *number > most)
    throw Error(concat(key, " must be a whole number from ", least, " to ", most));
  return *number;
}

// Smaller than a Block, and exact to a thousandth of a pixel.
struct SentBlock {
  float start;  // from the grid's
  float end;
  float amount;
  std::uint32_t count;
  std::uint32_t tag;  // in a plot, the bits of a float
  std::uint32_t index;
  float extra;  // in a plot, how long after its start it is highest; otherwise 1 if it matches
};

// `search` may be null.
std::vector<SentBlock> to_send(const Scene& scene, const std::vector<Index>& lanes,
                               const Picture& picture, Time from, const Search* search) {
  std::vector<SentBlock> sent;
  for (std::size_t at = 0; at < lanes.size(); ++at) {
    const Track& track = scene.track_of(lanes[at]);
    const Lane& lane = scene.lane(lanes[at]);
    const bool is_plot = track.is_plot();
    const bool tells_time = is_plot && lanes[at] == track.first_lane + track.owner_lanes &&
                            track.kind != TrackKind::kConcurrency;
    for (const Block& block : picture.lanes[at]) {
      Time extra = tells_time && block.count > 1 ? lane.at(block.heaviest).start - block.start : 0;
      if (!is_plot &&
          (search == nullptr || search->matches({lanes[at], block.heaviest}, block.tag)))
        extra = 1;
      sent.push_back({static_cast<float>(block.start - from), static_cast<float>(block.end - from),
                      static_cast<float>(block.amount), block.count,
                      is_plot ? std::bit_cast<std::uint32_t>(static_cast<float>(block.tag))
                              : static_cast<LabelId>(block.tag),
                      block.heaviest, static_cast<float>(extra)});
    }
  }
  return sent;
}

Measures measures_in(std::string_view names) {
  Measures measures;
  for (const std::string_view name : split(names, ',')) {
    const auto* found = std::ranges::find(kMeasureNames, name);
    if (found == kMeasureNames.end()) throw Error("there is no such measure");
    measures.set(static_cast<std::size_t>(found - kMeasureNames.begin()));
  }
  return names.empty() ? measures.set() : measures;
}

void write_label_list(JsonWriter& json, const Labels& labels, const auto& ids) {
  json.key("labels").objects(ids, [&](LabelId id) {
    json.field("id", id);
    write_label(json, labels, id);
  });
}

}  // namespace

HttpResponse json_response(const std::function<void(JsonWriter&)>& write_members) {
  return {.type = "application/json", .body = json_line(write_members)};
}

Viewer::Viewer(const ShownRun& run)
    : view_(run.view),
      scene_(run.view, run.file_of_process),
      outline_(outline_json(scene_, run)),
      first_inspector_(scene_) {}

void Viewer::analyse(const Report* report) {
  try {
    std::optional<Report> own;
    if (report == nullptr) report = &own.emplace(make_report(view_));
    scene_.complete();
    inspector_.emplace(scene_, *report);
    analysis_ = {.type = "application/json", .body = analysis_json(scene_, *report)};
  } catch (const std::bad_alloc&) {
    analysis_ = {.status = 500, .body = "there is not enough memory for the findings"};
  }
  is_analysed_ = true;
}

HttpResponse Viewer::route(std::string_view name, const Query& query) const {
  if (name == "parts") return {.type = "application/json", .body = "null"};
  if (name == "outline") return {.type = "application/json", .body = outline_};
  if (name == "analysis") return is_analysed_ ? analysis_ : HttpResponse{.status = 202};
  if (name == "stacks") return {.type = "application/json", .body = stacks_json(scene_.view)};
  if (name == "picture") return picture(query);
  if (name == "details") return details(query);
  if (name == "totals") return totals(query);
  if (name == "live") return live_peak(query);
  if (name == "search") return search(query);
  if (name == "marks") return marks(query);
  if (name == "count") return count(query);
  if (name == "value") {
    const Place place = place_in(query, true);
    return json_response([&](JsonWriter& json) { write_slice(json, scene_, place); });
  }
  return {.status = 404, .body = "There is no such page.\n"};
}

std::shared_ptr<const Search> Viewer::search_for(std::string_view text) const {
  const std::scoped_lock lock(search_mutex_);
  if (!search_ || searched_ != text) search_ = std::make_shared<const Search>(scene_, text);
  searched_ = text;
  return search_;
}

Time Viewer::time_in(const Query& query, std::string_view key) const {
  return shifted(scene_.trace.origin, number_in(query[key], key, -kForever, kForever));
}

Interval Viewer::window_in(const Query& query) const {
  const Interval window{time_in(query, "from"), time_in(query, "to")};
  if (window.end <= window.start) throw Error("from must come before to");
  return window;
}

Place Viewer::place_in(const Query& query, bool is_in_plot) const {
  const Place place{number_in(query["lane"], "lane", Index{0}, kNone),
                    number_in(query["index"], "index", Index{0}, kNone)};
  if (place.lane >= scene_.lane_count() || scene_.track_of(place.lane).is_plot() != is_in_plot ||
      place.index >= scene_.lane(place.lane).size())
    throw Error("there is no such slice");
  return place;
}

Position Viewer::position_in(const Query& query) const {
  const Place place = place_in(query);
  return {scene_.lane(place.lane).at(place.index).start, place.lane, place.index};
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
  const Picture picture(scene_, lanes, [&](Index lane) { return scene_.lane(lane).blocks(grid); });
  const std::string header = json_line([&](JsonWriter& json) {
    write_block_counts(json, picture);
    write_label_list(json, scene_.labels, picture.labels);
  });
  const auto search = query["text"].empty() ? nullptr : search_for(query["text"]);
  const std::vector<SentBlock> sent = to_send(scene_, lanes, picture, grid.from, search.get());
  return {.type = "application/octet-stream", .body = pack(header, std::as_bytes(std::span(sent)))};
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
  const Position from =
      query["lane"].empty() ? Position{.start = time_in(query, "start")} : position_in(query);
  const auto found = search_for(query["text"])->next(from, query["backwards"] == "1");
  return json_response([&](JsonWriter& json) {
    if (found)
      json.key("slice").object([&] { write_slice(json, scene_, {found->lane, found->index}); });
  });
}

// With a slice that matches, also which of them that is.
HttpResponse Viewer::count(const Query& query) const {
  const auto search = search_for(query["text"]);
  return json_response([&](JsonWriter& json) {
    json.field("count", search->count());
    if (query["lane"].empty()) return;
    const Position own = position_in(query);
    if (style_of(scene_.track_of(own.lane).kind).is_searched &&
        search->matches({own.lane, own.index}, scene_.lane(own.lane).at(own.index).tag))
      json.field("position", search->count(own));
  });
}

HttpResponse Viewer::marks(const Query& query) const {
  const std::vector<bool> pixels = search_for(query["text"])->mark(grid_in(query));
  return json_response([&](JsonWriter& json) {
    json.key("pixels").array([&] {
      for (std::size_t pixel = 0; pixel < pixels.size(); ++pixel) {
        if (pixels[pixel]) json.value(pixel);
      }
    });
  });
}

HttpResponse Viewer::totals(const Query& query) const {
  const std::vector<LedgerEntry> sums =
      sum_entries(scene_, window_in(query), measures_in(query["measures"]));
  std::set<LabelId> labels;
  return json_response([&](JsonWriter& json) {
    json.key("totals").objects(sums, [&](const LedgerEntry& sum) {
      json.field("measure", kMeasureNames[static_cast<std::size_t>(sum.key.measure)]);
      json.field("lane", sum.key.lane);
      json.field("stack", sum.key.stack);
      json.field("tag", sum.key.tag);
      json.field("count", sum.count);
      json.field("time", sum.time);
      if (has_label(sum.key.measure)) labels.insert(sum.key.tag);
    });
    write_label_list(json, scene_.labels, labels);
  });
}

HttpResponse Viewer::live_peak(const Query& query) const {
  const LivePeak peak = find_live_peak(
      scene_, number_in(query["device"], "device", Index{0}, kNone), window_in(query));
  return json_response([&](JsonWriter& json) {
    json.field("time", peak.time - scene_.trace.origin);
    json.key("owners").objects(peak.owners, [&](const LiveChange& owner) {
      json.field("stack", owner.stack);
      json.field("bytes", owner.bytes);
    });
  });
}

}  // namespace warptrace
