#include "view/messages.h"

#include <cstring>

#include "base/parallel.h"
#include "base/text.h"
#include "columns/column.h"
#include "trace/clock_alignment.h"
#include "view/page_table.h"
#include "view/terms.h"

namespace warptrace {
namespace {

void write_interval(JsonWriter& json, std::string_view key, Interval interval, Time origin) {
  json.key(key).object([&] { write_span(json, interval, origin); });
}

// The first of a plot's highest values.
Index highest_in(const Lane& lane) {
  const Interval all{lane.at(0).start, lane.at(lane.size() - 1).end};
  const std::vector<Block> blocks = lane.blocks({all.start, all.end, duration(all) / 2 + 1});
  return blocks.empty() ? 0 : std::ranges::max_element(blocks, {}, &Block::tag)->heaviest;
}

void write_track(JsonWriter& json, const Scene& scene, const Track& track) {
  const TrackStyle& style = style_of(track.kind);
  json.field("kind", style.id);
  json.field("name", track.name);
  json.field("unit", track.unit);
  json.field("firstLane", track.first_lane);
  json.field("laneCount", track.lane_count);
  json.field("ownerLanes", track.owner_lanes);
  json.field("leftOut", track.left_out);
  json.field("explanation", known(style.explanation));
  json.field("laneHeight", style.lane_height);
  json.field("lanesWhenFolded", known(style.lanes_when_folded));
  json.field("isPlot", style.is_plot);
  json.field("isSearched", style.is_searched && !style.is_plot);
  if (!track.is_plot()) return;
  const Lane& top = scene.lane(track.first_lane + track.lane_count - 1);
  json.field("top", top.at(highest_in(top)).tag);
  const Index main = track.first_lane + track.owner_lanes;
  json.key("peak").object([&] { write_slice(json, scene, {main, highest_in(scene.lane(main))}); });
}

// What the samples' times were read from, if that is a clock on the wall for all of them.
void write_clock(JsonWriter& json, const Trace& trace) {
  std::vector<SampleClock> clocks(trace.processes.size(), SampleClock::kTrace);
  for (const Sample& sample : trace.samples) clocks[trace.process_of(sample)] = sample.clock;
  const SampleClock vaguest = clocks.empty() ? SampleClock::kMissing : std::ranges::max(clocks);
  const std::optional<Time> start = wall_start(trace);
  // Several sources without dates are shown as if they had begun together.
  const bool is_known = vaguest == SampleClock::kTimeOfDay
                            ? clocks.size() == 1
                            : vaguest < SampleClock::kTimeOfDay && start.has_value();
  json.key("clock");
  if (!is_known || trace.samples.empty()) return json.value(std::nullopt);
  json.object([&] {
    constexpr std::array<std::string_view, 3> kNames = {"utc", "local", "time-of-day"};
    json.field("kind", kNames[static_cast<std::size_t>(vaguest)]);
    json.field("originSeconds", start.value_or(trace.origin) / kSecond);
    json.field("originNanoseconds", start.value_or(trace.origin) % kSecond);
  });
}

}  // namespace

std::string json_line(const std::function<void(JsonWriter&)>& write_members) {
  JsonWriter json(JsonWriter::Layout::kOneLine);
  json.object([&] { write_members(json); });
  return json.text();
}

void write_texts(JsonWriter& json, std::string_view key, std::span<const std::string> texts) {
  json.key(key).array([&] {
    for (const std::string& text : texts) json.value(text);
  });
}

void write_span(JsonWriter& json, Interval span, Time origin) {
  json.field("start", span.start - origin);
  json.field("end", span.end - origin);
}

std::string outline_json(const Scene& scene, const ShownRun& run) {
  return json_line([&](JsonWriter& json) {
    constexpr std::array<std::string_view, 3> kHeld = {"all", "part", "overview"};
    json.field("title", run.title);
    json.field("held", kHeld[static_cast<std::size_t>(run.held)]);
    write_interval(json, "extent", scene.extent, scene.trace.origin);
    write_interval(json, "gpuSpan", scene.gpu_span, scene.trace.origin);
    write_clock(json, scene.trace);
    json.key("groups").objects(scene.groups, [&](const Group& group) {
      json.field("device", known(group.device, kNone));
      json.field("isGpu", group.is_gpu);
      json.field("isLog", group.is_log);
      json.field("isMinor", group.is_minor);
      json.field("title", cut_name(group.title, kLongestLabel));
      json.field("subtitle", cut_name(group.subtitle, kLongestLabel));
      json.key("tracks").objects(group.tracks,
                                 [&](Index id) { write_track(json, scene, scene.tracks[id]); });
    });
  });
}

std::string stacks_json(const TraceView& view) {
  const Trace& trace = view.trace();
  const CallSites& sites = view.call_sites();
  // Many frames are at one place in the code, and differ only in their callers.
  std::map<std::tuple<StringId, std::uint32_t, StringId, StringId, CallFrameKind, bool>, Index> ids;
  std::vector<StackId> examples;
  std::vector<Index> site_of;
  for (StackId stack = 0; stack < trace.frames.size(); ++stack) {
    const CallFrame& frame = trace.frames[stack];
    const auto [entry, is_new] = ids.try_emplace(
        {frame.file, frame.line, frame.function, frame.module, frame.kind, sites.is_users(stack)},
        ids.size());
    if (is_new) examples.push_back(stack);
    site_of.push_back(entry->second);
  }
  return json_line([&](JsonWriter& json) {
    json.key("sites").objects(examples, [&](StackId stack) {
      const SourceLine line = sites.describe(stack);
      const CallFrame& frame = trace.frames[stack];
      json.field("name", cut_name(line.function, kLongestLabel));
      if (is_operator(frame)) {
        json.field("kind", frame.kind == CallFrameKind::kBackward ? "backward" : "operator");
        return write_texts(json, "terms", std::array{term_for(TermKind::kOperator, line.function)});
      }
      json.field("kind", sites.is_users(stack) ? "user" : "other");
      json.field("place", cut_name(line.short_name(), kLongestLabel));
      json.field("file", cut_name(line.file, kLongestName));
      json.field("source", cut_name(line.source, kLongestLabel));
      json.field("package", cut_name(line.package(), kLongestLabel));
      json.field("isFrameworks", line.is_frameworks());
    });
    json.key("lines").objects(sites.lines(), [&](const SourceLine& line) {
      json.field("label", cut_name(line.label(), kLongestLabel));
      write_texts(json, "terms", terms_for(line));
    });
    const auto write_column = [&](std::string_view key, const auto& value_of) {
      json.key(key).array([&] {
        for (StackId stack = 0; stack < trace.frames.size(); ++stack) json.value(value_of(stack));
      });
    };
    // As a distance, which packs better.
    write_column("toCaller", [&](StackId stack) { return stack - trace.frames[stack].caller; });
    write_column("siteOf", [&](StackId stack) { return site_of[stack]; });
    write_column("lineOf", [&](StackId stack) { return known(sites.line_of(stack), kNone); });
  });
}

void write_label(JsonWriter& json, const Labels& labels, LabelId id) {
  json.field("text", cut_name(labels[id].text, kLongestLabel));
  json.field("category", labels[id].category);
}

void write_full_name(JsonWriter& json, const Labels& labels, LabelId id) {
  const std::string name = labels.full_name(id);
  const std::string_view text = labels[id].text;
  if (text.size() > kLongestLabel || (!name.empty() && name != text))
    json.field("fullName", cut_name(name.empty() ? text : name, kLongestName));
}

void write_slice(JsonWriter& json, const Scene& scene, Place place) {
  const Slice slice = scene.lane(place.lane).at(place.index);
  json.field("lane", place.lane);
  json.field("index", place.index);
  write_span(json, {slice.start, slice.end}, scene.trace.origin);
  const Track& track = scene.track_of(place.lane);
  if (!track.is_plot()) return write_label(json, scene.labels, static_cast<LabelId>(slice.tag));
  json.field("text", track.name);
  json.field("category", "plot");
  json.field("value", slice.tag);
}

void write_details(JsonWriter& json, const Details& details) {
  write_facts(json, details.facts);
  json.key("links").objects(details.links, [&](const Details::Link& link) {
    json.field("role", link.role);
    json.field("isCause", link.is_cause);
    json.field("lane", link.place.lane);
    json.field("index", link.place.index);
  });
  if (details.stack != 0) json.field("stack", details.stack);
}

Picture::Picture(const Scene& scene, const std::vector<Index>& lane_ids,
                 const std::function<std::vector<Block>(Index lane)>& blocks_of)
    : lanes(lane_ids.size()) {
  std::vector<std::function<void()>> tasks;
  for (std::size_t at = 0; at < lanes.size(); ++at)
    tasks.emplace_back([&, at] { lanes[at] = blocks_of(lane_ids[at]); });
  run_in_parallel(tasks);

  std::vector<bool> is_named(scene.labels.count());
  for (std::size_t at = 0; at < lanes.size(); ++at) {
    if (scene.track_of(lane_ids[at]).is_plot()) continue;
    for (const Block& block : lanes[at]) {
      const auto label = static_cast<LabelId>(block.tag);
      if (!is_named[label]) is_named[labels.emplace_back(label)] = true;
    }
  }
}

void write_block_counts(JsonWriter& json, const Picture& picture) {
  json.key("blockCounts").array([&] {
    for (const std::vector<Block>& blocks : picture.lanes) json.value(blocks.size());
  });
}

std::string pack(std::string_view header, std::span<const std::byte> numbers) {
  const auto length = static_cast<std::uint32_t>(header.size());
  const std::size_t offset = (sizeof length + header.size() + 7) / 8 * 8;
  std::string bytes(offset + numbers.size(), '\0');
  std::memcpy(bytes.data(), &length, sizeof length);
  header.copy(&bytes[sizeof length], header.size());
  if (!numbers.empty()) std::memcpy(&bytes[offset], numbers.data(), bytes.size() - offset);
  return bytes;
}

}  // namespace warptrace
