#include "view/messages.h"

#include <cstring>
#include <numeric>
#include <ranges>

#include "base/parallel.h"
#include "base/text.h"
#include "columns/memory_tables.h"
#include "columns/report_tables.h"
#include "report/json_report.h"
#include "report/memory_text.h"
#include "report/telemetry_text.h"
#include "report/wording.h"

namespace warptrace {
namespace {

constexpr std::size_t kLongestLabel = 300;
constexpr std::size_t kLongestName = 4000;
constexpr std::size_t kMaxRows = 1000;
constexpr std::size_t kBins = 32;

std::string cut(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  while ((static_cast<unsigned char>(text[most]) & 0xC0) == 0x80 && most > 0) --most;
  return concat(text.substr(0, most), "…");
}

void write_interval(JsonWriter& json, std::string_view key, Interval interval, Time origin) {
  json.key(key).object([&] {
    json.field("start", interval.start - origin);
    json.field("end", interval.end - origin);
  });
}

void write_track(JsonWriter& json, const Scene& scene, const Track& track) {
  const TrackStyle& style = style_of(track.kind);
  json.field("kind", style.id);
  json.field("name", track.name);
  json.field("unit", track.unit);
  json.field("firstLane", track.first_lane);
  json.field("laneCount", track.lane_count);
  json.field("leftOut", track.left_out);
  double peak = 0;
  if (track.is_plot()) {
    const Lane& lane = scene.lane(track.first_lane);
    const Interval all{lane.at(0).start, lane.at(lane.size() - 1).end};
    for (const Block& block : lane.blocks({all.start, all.end, duration(all) / 2 + 1}))
      peak = std::max(peak, block.tag);
  }
  json.field("peak", peak);
  json.field("explanation", known(style.explanation));
  json.field("laneHeight", style.lane_height);
  json.field("lanesWhenFolded", known(style.lanes_when_folded));
  json.field("isPlot", style.is_plot);
  json.field("hasTotals", style.has_totals);
}

std::string_view name_for_page(Unit unit) {
  switch (unit) {
    case Unit::kText:
      return "text";
    case Unit::kName:
      return "name";
    case Unit::kNote:
      return "note";
    case Unit::kCount:
      return "count";
    case Unit::kNanoseconds:
      return "ns";
    case Unit::kBytes:
      return "bytes";
    case Unit::kBytesPerSecond:
      return "bytes/s";
    case Unit::kPercent:
      return "%";
  }
  return "text";
}

void write_page_table(JsonWriter& json, const ReportTable& table) {
  json.field("key", table.name);
  json.field("totalRows", table.total_rows);
  json.field("namesSlices", table.names_slices);
  json.key("columns").array([&] {
    for (const Column& column : table.columns) {
      if (!column.is_on(Screens::kPage)) continue;
      json.object([&] {
        json.field("heading", column.heading);
        json.field("unit", name_for_page(column.unit));
      });
    }
  });
  const auto write_row = [&](std::span<const Cell> cells) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (!table.columns[at].is_on(Screens::kPage)) continue;
      const auto* text = std::get_if<std::string_view>(&cells[at]);
      text != nullptr ? json.value(cut(*text, kLongestLabel)) : write_cell(json, cells[at]);
    }
  };
  json.key("rows").array([&] {
    table.for_each_row([&](std::span<const Cell> cells) { json.array([&] { write_row(cells); }); });
  });
}

void write_histogram(JsonWriter& json, const std::vector<std::uint64_t>& counts) {
  const std::size_t joined = (counts.size() + kBins - 1) / kBins;
  json.array([&] {
    for (std::size_t first = 0; first < counts.size(); first += joined) {
      const auto part = std::span(counts).subspan(first, std::min(joined, counts.size() - first));
      json.value(std::reduce(part.begin(), part.end()));
    }
  });
}

}  // namespace

std::string outline_json(const Scene& scene, std::string_view title, Interval window) {
  const auto within = [window](Interval interval) {
    return Interval{std::clamp(interval.start, window.start, window.end),
                    std::clamp(interval.end, window.start, window.end)};
  };
  JsonWriter json(JsonWriter::Layout::kOneLine);
  json.object([&] {
    json.field("title", title);
    write_interval(json, "extent", within(scene.extent), scene.trace.origin);
    write_interval(json, "gpuSpan", within(scene.gpu_span), scene.trace.origin);
    json.key("groups").objects(scene.groups, [&](const Group& group) {
      json.field("device", group.device == kNone ? std::nullopt : std::optional(group.device));
      json.field("isGpu", group.is_gpu);
      json.field("isMinor", group.is_minor);
      json.field("title", cut(group.title, kLongestLabel));
      json.field("subtitle", cut(group.subtitle, kLongestLabel));
      json.key("tracks").objects(group.tracks,
                                 [&](Index id) { write_track(json, scene, scene.tracks[id]); });
    });
  });
  return json.text();
}

namespace {

std::vector<std::string> headlines(const Report& report) {
  std::vector<std::string> lines =
      report.loop ? describe_loop(*report.loop) : std::vector<std::string>();
  if (const std::optional<RunFailure>& failure = report.failure) {
    lines.insert(
        lines.begin(),
        concat("Failed: ", failure->message, " ",
               failure->memory ? describe_shares(*failure->memory) + " " : "", failure->fix));
  }
  return lines;
}

WorkSummary shortened_totals(const WorkSummary& whole) {
  WorkSummary totals;
  for_each_total(
      [](auto& rows, const auto& all) {
        std::ranges::copy(all | std::views::take(kMaxRows), std::back_inserter(rows));
        for (auto& row : rows) {
          if constexpr (requires { row.name; }) row.name = cut(row.name, kLongestLabel);
        }
      },
      totals, whole);
  // A plain name demangles to itself.
  for (KernelTotal& kernel : totals.kernels) kernel.symbol = cut(kernel.full_name(), kLongestName);
  return totals;
}

}  // namespace

std::string analysis_json(const Report& report) {
  JsonWriter json(JsonWriter::Layout::kOneLine);
  const auto write_texts = [&](std::string_view key, const auto& items, const auto& text_of) {
    json.key(key).array([&] {
      for (const auto& item : items) json.value(text_of(item));
    });
  };
  json.object([&] {
    json.field("selection", describe_selection(report.selection));
    write_texts("headlines", headlines(report), std::identity{});
    write_texts("conclusions", conclusions(report), std::identity{});
    write_texts("savings", report.findings, [&](const Finding& finding) {
      return describe_saving(finding, length_of_run(report),
                             report.loop ? report.loop->steps.mean() : 0);
    });
    write_texts("findingDevices", report.findings,
                [](const Finding& finding) { return finding.evidence.device; });
    write_texts("gpuTitles", report.devices,
                [&](const DeviceSummary& device) { return title_of(report, device); });
    json.key("readings").objects(report.telemetry, [&](const Telemetry& gpu) {
      json.field("title", concat("GPU ", gpu.gpu));
      json.key("facts").array([&] {
        for (const auto& fact : describe_telemetry(gpu)) {
          json.array([&] {
            json.value(fact.first);
            json.value(fact.second);
          });
        }
      });
    });
    write_texts("gpuMemory", report.devices, [&](const DeviceSummary& device) {
      const GpuMemory* memory = report.memory.find(device.device, device.file);
      return memory == nullptr ? "" : describe_memory(*memory);
    });
    std::vector<ReportTable> tables = tables_for_screen(report, kMaxRows);
    if (const GpuMemory* gpu = report.memory.fullest())
      tables.push_back(owner_table(*gpu, kMaxRows));
    json.key("tables").objects(tables,
                               [&](const ReportTable& table) { write_page_table(json, table); });
    json.key("rowCounts").object([&] {
      for (const ReportTable& table : tables) json.field(table.name, table.total_rows);
    });
    const WorkSummary totals = shortened_totals(report);
    json.key("histograms").array([&] {
      for (const KernelTotal& kernel : totals.kernels) write_histogram(json, kernel.histogram);
    });
    write_report(json.key("report"), report, totals);
  });
  return json.text();
}

void write_label(JsonWriter& json, const Labels& labels, LabelId id) {
  json.field("text", cut(labels[id].text, kLongestLabel));
  json.field("category", labels[id].category);
}

void write_full_name(JsonWriter& json, const Labels& labels, LabelId id) {
  const std::string name = labels.full_name(id);
  const std::string_view text = labels[id].text;
  if (text.size() > kLongestLabel || (!name.empty() && name != text))
    json.field("fullName", cut(name.empty() ? text : name, kLongestName));
}

void write_slice(JsonWriter& json, const Scene& scene, Place place) {
  const Slice slice = scene.lane(place.lane).at(place.index);
  json.field("lane", place.lane);
  json.field("index", place.index);
  json.field("start", slice.start - scene.trace.origin);
  json.field("end", slice.end - scene.trace.origin);
  write_label(json, scene.labels, static_cast<LabelId>(slice.tag));
}

void write_details(JsonWriter& json, const Details& details) {
  json.key("facts").array([&] {
    for (const auto& fact : details.facts) {
      json.array([&] {
        json.value(fact.first);
        json.value(cut(fact.second, kLongestLabel));
      });
    }
  });
  json.key("links").objects(details.links, [&](const Details::Link& link) {
    json.field("role", link.role);
    json.field("isCause", link.is_cause);
    json.field("lane", link.place.lane);
    json.field("index", link.place.index);
  });
}

Picture::Picture(const Scene& scene, const std::vector<Index>& lane_ids,
                 const std::function<Grid(Index lane)>& grid_of)
    : lanes(lane_ids.size()) {
  std::vector<std::function<void()>> tasks;
  for (std::size_t at = 0; at < lanes.size(); ++at)
    tasks.emplace_back(
        [&, at] { lanes[at] = scene.lane(lane_ids[at]).blocks(grid_of(lane_ids[at])); });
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

void write_picture(JsonWriter& json, const Scene& scene, const Picture& picture,
                   bool with_full_names) {
  json.key("blockCounts").array([&] {
    for (const std::vector<Block>& blocks : picture.lanes) json.value(blocks.size());
  });
  json.key("labels").objects(picture.labels, [&](LabelId id) {
    json.field("id", id);
    write_label(json, scene.labels, id);
    if (with_full_names) write_full_name(json, scene.labels, id);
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
