// What the page is told, alike by the server and in an HTML file. web/src/data/ has the same
// shapes. Times count from the trace's origin.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.h"
#include "base/json_writer.h"
#include "view/details.h"

namespace warptrace {

std::string outline_json(const Scene& scene, std::string_view title, Interval window);

// The report, its longest tables cut short, with the wording and the histograms.
std::string analysis_json(const Report& report);

// These add members to the current object.
void write_label(JsonWriter& json, const Labels& labels, LabelId id);
void write_full_name(JsonWriter& json, const Labels& labels, LabelId id);
void write_slice(JsonWriter& json, const Scene& scene, Place place);
void write_details(JsonWriter& json, const Details& details);

struct Picture {
  std::vector<std::vector<Block>> lanes;
  std::vector<LabelId> labels;  // each that it uses, once

  Picture(const Scene& scene, const std::vector<Index>& lane_ids, Grid grid)
      : Picture(scene, lane_ids, [grid](Index /*lane*/) { return grid; }) {}
  Picture(const Scene& scene, const std::vector<Index>& lane_ids,
          const std::function<Grid(Index lane)>& grid_of);
};

// Adds all but the blocks to the current object.
void write_picture(JsonWriter& json, const Scene& scene, const Picture& picture,
                   bool with_full_names);

// The length of a JSON header in 4 bytes, the header, and at the next multiple of 8 the numbers.
std::string pack(std::string_view header, std::span<const std::byte> numbers);

}  // namespace warptrace
