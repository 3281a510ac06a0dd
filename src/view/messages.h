// What the page is told about the timeline, alike by the server and in an HTML file. web/src/data/
// has the same shapes. Times count from the trace's origin.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "view/details.h"

namespace warptrace {

constexpr std::size_t kLongestLabel = 300;
constexpr std::size_t kLongestName = 16'000;

// An object on one line, with its line feed.
std::string json_line(const std::function<void(JsonWriter&)>& write_members);

std::string outline_json(const Scene& scene, const ShownRun& run);

// The tree of all stacks, with the lines and operators that they stand for.
std::string stacks_json(const TraceView& view);

// These add members to the current object.
void write_label(JsonWriter& json, const Labels& labels, LabelId id);
void write_full_name(JsonWriter& json, const Labels& labels, LabelId id);
void write_texts(JsonWriter& json, std::string_view key, std::span<const std::string> texts);
void write_span(JsonWriter& json, Interval span, Time origin);
void write_slice(JsonWriter& json, const Scene& scene, Place place);
void write_details(JsonWriter& json, const Details& details);

struct Picture {
  std::vector<std::vector<Block>> lanes;
  std::vector<LabelId> labels;  // each that it uses, once

  Picture(const Scene& scene, const std::vector<Index>& lane_ids,
          const std::function<std::vector<Block>(Index lane)>& blocks_of);
};

void write_block_counts(JsonWriter& json, const Picture& picture);

// The length of a JSON header in 4 bytes, the header, and at the next multiple of 8 the numbers.
std::string pack(std::string_view header, std::span<const std::byte> numbers);

}  // namespace warptrace
