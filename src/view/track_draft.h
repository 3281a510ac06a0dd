// The tracks of a Scene, before they are put in order and their lanes are numbered.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "view/derived.h"
#include "view/stacker.h"
#include "view/track_kinds.h"

namespace warptrace {

// A named row, with as many lanes as its slices need to stay apart. The lanes of a plot lie over
// each other: first those of its owners, then the main one, and then any that is higher.
struct Track {
  TrackKind kind = TrackKind::kStream;
  std::string name;
  std::string_view unit;  // of a plot
  Index first_lane = 0;
  Index lane_count = 0;
  Index owner_lanes = 0;
  std::uint64_t left_out = 0;  // slices for which no lane was left
  const Table<Derived>* derived = nullptr;
  Index owner = 0;  // a stream, a thread or a device

  bool is_plot() const { return style_of(kind).is_plot; }
  auto lanes() const { return std::views::iota(first_lane, first_lane + lane_count); }
};

struct TrackDraft {
  Track track;
  std::vector<std::unique_ptr<Lane>> lanes;  // without any, it is left out

  // Of rows of a table, which must outlive the lanes.
  template <class Rows, class TagOf>
  static TrackDraft of_rows(Track track, Stacker stacker, const Rows& table, const TagOf& tag_of) {
    using Slices = RowSlices<typename Rows::value_type, TagOf>;
    track.left_out = stacker.left_out;
    TrackDraft draft{std::move(track)};
    for (Table<Index>& rows : stacker.lanes)
      draft.lanes.push_back(
          std::make_unique<IndexedLane<Slices>>(Slices{table.data(), std::move(rows), tag_of}));
    return draft;
  }

  static TrackDraft of_spans(Track track, const Table<Derived>& spans);
  static TrackDraft of_plot(Track track, PlotSteps steps);
};

using TrackDrafts = std::map<Index, std::vector<TrackDraft>>;  // by device or by thread

std::unique_ptr<Lane> index_plot(PlotSteps steps);

}  // namespace warptrace
