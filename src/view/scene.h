#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/telemetry.h"
#include "view/derived.h"
#include "view/stacker.h"
#include "view/track_kinds.h"

namespace warptrace {

// A named row, with as many lanes as its slices need to stay apart.
struct Track {
  TrackKind kind = TrackKind::kStream;
  std::string name;
  std::string_view unit;  // of a plot
  Index first_lane = 0;
  Index lane_count = 0;
  std::uint64_t left_out = 0;  // slices for which no lane was left
  const Table<Derived>* derived = nullptr;

  bool is_plot() const { return style_of(kind).is_plot; }
};

// The tracks of a GPU or of a thread.
struct Group {
  Index device = kNone;  // of a GPU or its sensors
  bool is_gpu = false;
  bool is_minor = false;  // a thread that launched nothing and has no ranges
  std::string title;
  std::string subtitle;
  std::vector<Index> tracks;
};

// Where a slice is.
struct Place {
  Index lane = 0;
  Index index = 0;
};

// A view laid out as a timeline. Any threads may read it, also during add_idle_gaps().
class Scene {
  // A kernel that crosses an end of the selection keeps its true start and duration.
  const std::unique_ptr<const TraceView> untrimmed_;

 public:
  explicit Scene(const TraceView& selected);

  // Fills the idle tracks, which are empty until then. At most once.
  void add_idle_gaps();

  Index lane_count() const { return static_cast<Index>(lanes_.size()); }
  const Lane& lane(Index id) const;
  const Track& track_of(Index lane) const { return tracks[track_of_lane_[lane]]; }

  std::optional<Place> place_of_operation(Index row) const;
  std::optional<Place> place_of_call(Index row) const;
  std::optional<Place> place_of_range(Index row) const;

  const TraceView& view;
  const Trace& trace;
  const Labels labels;
  Interval extent{kForever, -kForever};    // of everything
  Interval gpu_span{kForever, -kForever};  // of the operations
  std::vector<Group> groups;
  std::vector<Track> tracks;

 private:
  using Lanes = std::vector<std::unique_ptr<Lane>>;
  struct Draft;
  using Drafts = std::map<Index, std::vector<Draft>>;

  Drafts draft_gpus();
  Drafts draft_threads() const;
  Drafts draft_sensors(const std::vector<SampleSeries>& samples) const;
  void add_gpus(Drafts gpus, bool are_beside_work);
  void add_threads(Drafts threads, const std::vector<bool>& launches);
  void add_group(Group group, std::vector<Draft> drafts);
  std::optional<Place> find(TrackKind kind, Index owner, Index row, Time start) const;

  Lanes lanes_;
  std::vector<Index> track_of_lane_;
  std::map<std::pair<TrackKind, Index>, Index> track_by_owner_;  // a stream, thread or device
  DerivedSpans projections_;
  DerivedSpans graph_launches_;
  DerivedSpans gaps_;
  std::map<Index, std::unique_ptr<Lane>> idle_lanes_;  // by id
  std::atomic<bool> has_idle_lanes_ = false;
};

}  // namespace warptrace
