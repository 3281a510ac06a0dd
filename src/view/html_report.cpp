#include "view/html_report.h"

#include <functional>
#include <numeric>

#include "base/text.h"
#include "report/diff_report.h"
#include "trace/clock_alignment.h"
#include "view/analysis_json.h"
#include "view/comparison_json.h"
#include "view/exact_windows.h"
#include "view/messages.h"
#include "view/packed_ledger.h"
#include "view/page.h"

namespace warptrace {
namespace {

std::vector<Index> lanes_where(const Scene& scene, const auto& holds) {
  std::vector<Index> lanes;
  for (Index id = 0; id < scene.lane_count(); ++id) {
    if (holds(scene.track_of(id))) lanes.push_back(id);
  }
  return lanes;
}

// The finest that gives at most `most` blocks, or else one pixel for everything.
Grid coarse_grid(const Scene& scene, std::span<const Index> lanes, Interval window,
                 std::size_t most) {
  Grid grid{window.start, window.end, duration(window)};
  while (grid.step > 1) {
    const Grid finer{grid.from, grid.to, grid.step / 2};
    std::size_t count = 0;
    for (const Index id : lanes) {
      count += scene.lane(id).blocks(finer).size();
      if (count > most) return grid;
    }
    grid = finer;
  }
  return grid;
}

// Column by column, with times as differences, which packs far better.
std::vector<double> columns_of(const Scene& scene, const Picture& picture) {
  constexpr std::size_t kColumns = 7;
  std::size_t count = 0;
  for (const std::vector<Block>& blocks : picture.lanes) count += blocks.size();
  std::vector<double> numbers;
  numbers.reserve(kColumns * count);
  const auto add_column = [&](const auto& value_of) {
    for (Index lane = 0; lane < picture.lanes.size(); ++lane) {
      for (const Block& block : picture.lanes[lane])
        numbers.push_back(static_cast<double>(value_of(lane, block)));
    }
  };
  Time last = scene.trace.origin;
  add_column(
      [&](Index, const Block& block) { return block.start - std::exchange(last, block.start); });
  add_column([](Index, const Block& block) { return duration(block); });
  // That of a single slice follows from the rest.
  add_column([](Index, const Block& block) { return block.count == 1 ? 0 : block.amount; });
  add_column([](Index, const Block& block) { return block.count; });
  add_column([](Index, const Block& block) { return block.tag; });
  Time last_index = 0;
  add_column([&](Index, const Block& block) {
    return block.heaviest - std::exchange(last_index, block.heaviest);
  });
  // When a plot had its highest value, and otherwise the stack, which a search may ask for.
  add_column([&](Index lane, const Block& block) -> Time {
    const Track& track = scene.track_of(lane);
    if (track.is_plot()) return scene.lane(lane).at(block.heaviest).start - block.start;
    return track.kind == TrackKind::kStream ? scene.stack_at({lane, block.heaviest}) : 0;
  });
  return numbers;
}

class Embedder {
 public:
  Embedder(const ShownRun& run, const Report& report)
      : scene_(run.view, run.file_of_process),
        report_(report),
        inspector_(scene_, report),
        window_{scene_.extent.start, scene_.extent.end + 1},
        slice_lanes_(lanes_where(scene_, std::not_fn(&Track::is_plot))),
        plot_lanes_(lanes_where(scene_, std::mem_fn(&Track::is_plot))) {
    scene_.complete();
    first_lines_ =
        outline_json(scene_, run) + analysis_json(scene_, report) + stacks_json(scene_.view);
  }

  // As fine as the limits allow.
  std::string data(HtmlLimits limits) const {
    for (;;) {
      std::string text = embed(packed(limits));
      if (text.size() <= limits.bytes || limits.slices + limits.plot_steps == 0) return text;
      limits.slices = std::min(limits.slices, slices_within(scene_, slice_lanes_, window_)) / 2;
      limits.plot_steps =
          std::min(limits.plot_steps, slices_within(scene_, plot_lanes_, window_)) / 2;
    }
  }

 private:
  struct Resolution {
    Grid grid;
    IntervalSet exact;
  };

  Resolution resolution_for(std::span<const Index> lanes, std::size_t most) const {
    if (slices_within(scene_, lanes, window_) <= most)
      return {{window_.start, window_.end, 0}, IntervalSet({kAllTime})};
    // More than this would only cost time: no screen shows the difference.
    constexpr std::size_t kMostPerLane = 50'000;
    return {coarse_grid(scene_, lanes, window_, std::min(most / 2, kMostPerLane * lanes.size())),
            choose_exact_windows(scene_, report_, lanes, most / 2)};
  }

  std::string packed(HtmlLimits limits) const {
    const Resolution slices = resolution_for(slice_lanes_, limits.slices);
    const Resolution plots = resolution_for(plot_lanes_, limits.plot_steps);
    const Picture picture(
        scene_, lanes_where(scene_, [](const Track&) { return true; }), [&](Index lane) {
          const Resolution& own = scene_.track_of(lane).is_plot() ? plots : slices;
          return blocks_around(scene_.lane(lane), own.grid, own.exact);
        });
    const Interval steps =
        report_.loop ? shifted(report_.loop->steps.span, scene_.trace.origin) : kAllTime;
    PackedLedger ledger = pack_ledger(scene_, slices.exact, steps, limits.slices / 2);
    // A line each, and then one for the details of each block that is no plot's.
    std::string lines =
        first_lines_ + json_line([&](JsonWriter& json) {
          json.field("resolution", slices.grid.step);
          json.field("plotResolution", plots.grid.step);
          json.field("sliceCount", slices_within(scene_, slice_lanes_, window_));
          write_exact_windows(json, "exact", slices.exact);
          write_exact_windows(json, "plotExact", plots.exact);
          write_block_counts(json, picture);
          ledger.labels.insert(ledger.labels.end(), picture.labels.begin(), picture.labels.end());
          write_labels(json, ledger.labels);
        });
    add_details(picture, lines);
    return pack(lines, std::as_bytes(std::span<const double>(columns_of(scene_, picture)))) +
           ledger.bytes;
  }

  void write_exact_windows(JsonWriter& json, std::string_view key, const IntervalSet& exact) const {
    json.key(key).objects(exact.parts(), [&](Interval whole) {
      write_span(json, overlap(whole, window_), scene_.trace.origin);
    });
  }

  // Each with the count of its slices, which a search of merged ones could not tell.
  void write_labels(JsonWriter& json, const std::vector<LabelId>& used) const {
    std::vector<std::optional<std::uint64_t>> counts(scene_.labels.count());
    for (const LabelId id : used) counts[id] = 0;
    for (const Index id : slice_lanes_) {
      if (!style_of(scene_.track_of(id).kind).is_searched) continue;
      const Lane& lane = scene_.lane(id);
      for (Index index = 0, size = lane.size(); index < size; ++index) {
        std::optional<std::uint64_t>& count = counts[static_cast<LabelId>(lane.at(index).tag)];
        count = count.value_or(0) + 1;
      }
    }
    json.key("labels").array([&] {
      for (LabelId id = 0; id < counts.size(); ++id) {
        if (!counts[id]) continue;
        json.object([&] {
          json.field("id", id);
          write_label(json, scene_.labels, id);
          write_full_name(json, scene_.labels, id);
          write_texts(json, "terms", scene_.labels.terms(id));
          json.field("count", counts[id]);
        });
      }
    });
  }

  void add_details(const Picture& picture, std::string& lines) const {
    for (const Index lane : slice_lanes_) {
      for (const Block& block : picture.lanes[lane]) {
        const Details details =
            block.count == 1 ? inspector_.inspect({lane, block.heaviest}) : Details();
        lines += details.facts.empty() && details.links.empty() && details.stack == 0
                     ? "\n"
                     : json_line([&](JsonWriter& json) { write_details(json, details); });
      }
    }
  }

  Scene scene_;
  const Report& report_;
  Inspector inspector_;
  Interval window_;
  std::vector<Index> slice_lanes_;
  std::vector<Index> plot_lanes_;
  std::string first_lines_;
};

HtmlLimits room_in(const PageContent& page, HtmlLimits limits, std::size_t runs) {
  constexpr std::size_t kForTags = 100;
  const std::size_t taken = viewer_page(page).size() + kForTags * runs;
  return {limits.slices / runs, (limits.bytes - std::min(limits.bytes, taken)) / runs,
          limits.plot_steps / runs};
}

}  // namespace

HtmlLimits HtmlLimits::within(const MemoryLimit& limit) const {
  constexpr std::uint64_t kPerSlice = 2600;  // mostly its details, until they are compressed
  constexpr std::uint64_t kPerPlotStep = 400;
  const std::uint64_t memory = limit.for_page();
  return {std::min<std::size_t>(slices, memory / kPerSlice), bytes,
          std::min<std::size_t>(plot_steps, memory / kPerPlotStep)};
}

std::string html_report(const ShownRun& run, const Report& report, HtmlLimits limits) {
  PageContent page{.plain_text = page_text(report)};
  page.runs.push_back(Embedder(run, report).data(room_in(page, limits, 1)));
  return viewer_page(page);
}

std::string html_comparison(const ShownRun& before, const Report& report_before,
                            const ShownRun& after, const Report& report_after, const Diff& diff,
                            HtmlLimits limits) {
  PageContent page{.comparison = embed(comparison_json(diff)), .plain_text = text_diff(diff, {})};
  const HtmlLimits each = room_in(page, limits, 2);
  page.runs.push_back(Embedder(before, report_before).data(each));
  page.runs.push_back(Embedder(after, report_after).data(each));
  return viewer_page(page);
}

}  // namespace warptrace
