#include "view/part_viewer.h"

#include "base/json_writer.h"
#include "base/text.h"

namespace warptrace {
namespace {

Interval interval_from(std::string_view from, std::string_view to) {
  const Interval part{parse_number<Time>(from).value_or(kForever),
                      parse_number<Time>(to).value_or(-kForever)};
  if (part.start >= part.end || overlap(part, kAllTime) != part)
    throw Error("a part needs a start, and a later end");
  return part;
}

void write_part(JsonWriter& json, std::string_view key, std::optional<Interval> part) {
  json.key(key);
  if (!part) return json.value(std::nullopt);
  json.object([&] {
    json.field("start", part->start);
    json.field("end", part->end);
  });
}

}  // namespace

PartViewer::PartViewer(Source source, const Report& report, std::string title)
    : source_(std::move(source)), report_(report), title_(std::move(title)) {}

HttpResponse PartViewer::describe(std::optional<Interval> part) const {
  return json_response([&](JsonWriter& json) {
    write_part(json, "whole", source_.extent);
    write_part(json, "part", part);
  });
}

HttpResponse PartViewer::fit(const Query& query) const {
  return describe(source_.window_around(interval_from(query["from"], query["to"])));
}

Viewer* PartViewer::viewer_for(Interval part) {
  if (loaded_ != part) {
    viewer_.reset();
    view_.reset();
    view_ = source_.load(part);
    loaded_ = part;
    if (view_) viewer_.emplace(ShownRun{*view_, title_, {}, Held::kPart}).analyse(&report_);
  }
  return viewer_ ? &*viewer_ : nullptr;
}

std::optional<HttpResponse> PartViewer::route(std::string_view name, const Query& query) {
  std::optional<Interval> part;
  if (const std::vector<std::string_view> words = split(name, '/');
      words.size() >= 3 && words[0] == "part") {
    part = interval_from(words[1], words[2]);
    name = words.size() > 3 ? words[3] : "";
  }
  if (name == "parts") return describe(part);
  if (name == "fit") return fit(query);
  if (!part) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const Viewer* viewer = viewer_for(*part);
  if (viewer == nullptr)
    throw Error("this part does not fit into the memory limit; zoom in further");
  return viewer->route(name, query);
}

}  // namespace warptrace
