#include "view/html_report.h"

#include <zlib.h>

#include <boost/beast/core/detail/base64.hpp>
#include <functional>
#include <numeric>

#include "base/text.h"
#include "report/text_report.h"
#include "view/messages.h"
#include "view/page.h"

namespace warptrace {
namespace {

std::string deflate_to_base64(const std::string& bytes) {
  const auto length = static_cast<uLong>(bytes.size());
  uLongf size = compressBound(length);
  std::vector<Bytef> packed(size);
  if (compress(packed.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), length) != Z_OK)
    throw std::bad_alloc();
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(size), '\0');
  base64::encode(text.data(), packed.data(), size);
  return text;
}

std::vector<Index> lanes_where(const Scene& scene, const auto& holds) {
  std::vector<Index> lanes;
  for (Index id = 0; id < scene.lane_count(); ++id) {
    if (holds(scene.track_of(id))) lanes.push_back(id);
  }
  return lanes;
}

std::size_t slices_within(const Scene& scene, std::span<const Index> lanes, Interval window) {
  std::size_t count = 0;
  for (const Index id : lanes) {
    const Lane& lane = scene.lane(id);
    count += lane.first_not([&](Index index) { return lane.at(index).start < window.end; }) -
             lane.first_from(window.start);
  }
  return count;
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
std::vector<double> columns_of(const Picture& picture, Time origin) {
  constexpr std::size_t kColumns = 6;
  std::size_t count = 0;
  for (const std::vector<Block>& blocks : picture.lanes) count += blocks.size();
  std::vector<double> numbers;
  numbers.reserve(kColumns * count);
  const auto add_column = [&](const auto& value_of) {
    for (const std::vector<Block>& blocks : picture.lanes) {
      for (const Block& block : blocks) numbers.push_back(static_cast<double>(value_of(block)));
    }
  };
  add_column(
      [&origin](const Block& block) { return block.start - std::exchange(origin, block.start); });
  add_column([](const Block& block) { return duration(block); });
  add_column(std::mem_fn(&Block::amount));
  add_column(std::mem_fn(&Block::count));
  add_column(std::mem_fn(&Block::tag));
  add_column(std::mem_fn(&Block::heaviest));
  return numbers;
}

class Embedder {
 public:
  Embedder(const TraceView& view, const Report& report, const std::string& title) : scene_(view) {
    scene_.add_idle_gaps();
    const Interval selected = view.scope().window();
    window_ = {std::max(selected.start, scene_.extent.start),
               std::min(selected.end, scene_.extent.end + 1)};
    window_.end = std::max(window_.end, window_.start + 1);
    outline_ = outline_json(scene_, title, window_);
    analysis_ = analysis_json(report);
  }

  std::size_t slice_count() const {
    return slices_within(scene_, lanes_where(scene_, std::not_fn(&Track::is_plot)), window_);
  }

  // With every slice if there is no limit.
  std::string data(std::optional<std::size_t> most_blocks, std::size_t most_plot_steps) const {
    std::vector<Index> lanes(scene_.lane_count());
    std::iota(lanes.begin(), lanes.end(), 0);
    const Grid grid = most_blocks ? coarse_grid(scene_, lanes, window_, *most_blocks)
                                  : Grid{window_.start, window_.end, 0};
    const Grid for_plots = most_blocks ? grid : grid_for_plots(most_plot_steps);
    const Picture picture(scene_, lanes, [&](Index lane) {
      return is_only_drawn(scene_.track_of(lane)) ? for_plots : grid;
    });
    JsonWriter json(JsonWriter::Layout::kOneLine);
    json.object([&] {
      json.field("resolution", grid.step);
      json.field("plotResolution", for_plots.step);
      json.field("sliceCount", slice_count());
      write_picture(json, scene_, picture, true);
    });
    // A line each, and then one for the details of each block.
    std::string lines = concat(outline_, analysis_, json.text());
    if (!most_blocks) add_details(picture, lines);
    const std::vector<double> numbers = columns_of(picture, scene_.trace.origin);
    return deflate_to_base64(pack(lines, std::as_bytes(std::span(numbers))));
  }

 private:
  // The page adds up the steps of the other plots, which therefore must stay exact.
  static bool is_only_drawn(const Track& track) {
    return track.is_plot() && !style_of(track.kind).has_totals;
  }

  Grid grid_for_plots(std::size_t most_steps) const {
    const std::vector<Index> lanes = lanes_where(scene_, is_only_drawn);
    return slices_within(scene_, lanes, window_) > most_steps
               ? coarse_grid(scene_, lanes, window_, most_steps)
               : Grid{window_.start, window_.end, 0};
  }

  void add_details(const Picture& picture, std::string& lines) const {
    const Inspector inspector(scene_, true);
    for (Index lane = 0; lane < picture.lanes.size(); ++lane) {
      if (scene_.track_of(lane).is_plot()) {
        lines.append(picture.lanes[lane].size(), '\n');
        continue;
      }
      for (const Block& block : picture.lanes[lane]) {
        const Details details = inspector.inspect({lane, block.heaviest});
        JsonWriter json(JsonWriter::Layout::kOneLine);
        json.object([&] { write_details(json, details); });
        lines += details.facts.empty() && details.links.empty() ? "\n" : json.text();
      }
    }
  }

  Scene scene_;
  Interval window_;
  std::string outline_;
  std::string analysis_;
};

}  // namespace

std::string html_report(const TraceView& view, const Report& report, const std::string& title,
                        HtmlLimits limits) {
  const Embedder embedder(view, report, title);
  const std::string text = text_report(report, {}, 10);
  std::optional<std::size_t> most_blocks;
  if (embedder.slice_count() > limits.slices) most_blocks = limits.slices;
  for (;; most_blocks =
              most_blocks.value_or(std::min(limits.slices, 2 * embedder.slice_count())) / 2) {
    std::string page = viewer_page(embedder.data(most_blocks, limits.plot_steps), text);
    if (page.size() <= limits.bytes || most_blocks == 0) return page;
  }
}

}  // namespace warptrace
