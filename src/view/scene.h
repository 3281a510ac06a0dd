#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/telemetry.h"
#include "view/memory_plots.h"
#include "view/track_draft.h"

namespace warptrace {

// How much a view has of what its report covers.
enum class Held : std::uint8_t { kAll, kPart, kOverview };

// What one page shows.
struct ShownRun {
  const TraceView& view;
  std::string title;
  // If there are several. Each of the view's devices is then of one file.
  std::span<const std::string> file_of_process;
  Held held = Held::kAll;
};

// The tracks of a GPU or of a thread.
struct Group {
  Index device = kNone;  // of a GPU or its sensors
  bool is_gpu = false;
  bool is_minor = false;  // a thread that launched nothing and has no ranges
  bool is_log = false;
  std::string title;
  std::string subtitle;
  std::string file;  // if there are several
  std::int32_t rank = kUnknown;
  std::vector<Index> tracks;
};

// Where a slice is.
struct Place {
  Index lane = 0;
  Index index = 0;
};

// A view laid out as a timeline. Any threads may read it, also during complete().
class Scene {
  // A kernel that crosses an end of the selection keeps its true start and duration.
  const std::unique_ptr<const TraceView> untrimmed_;

 public:
  explicit Scene(const TraceView& selected, std::span<const std::string> file_of_process = {});

  // Fills the lanes of idle gaps and of memory's owners, which are empty until then. At most once.
  void complete();

  Index lane_count() const { return static_cast<Index>(lanes_.size()); }
  const Lane& lane(Index id) const;
  const Track& track_of(Index lane) const { return tracks[track_of_lane_[lane]]; }
  const Group& group_of(Index lane) const { return groups[group_of_track_[track_of_lane_[lane]]]; }
  // Of a stream, a thread or a device. Null if it has none.
  const Track* find_track(TrackKind kind, Index owner) const;

  std::optional<Place> place_of_operation(Index row) const;
  std::optional<Place> place_of_call(Index row) const;
  std::optional<Place> place_of_range(Index row) const;

  // Its title, with its file if another group has that title too.
  std::string distinct_title(const Group& group) const;

  // That of a launch, a call or a sample, or else 0.
  StackId stack_at(Place place) const;

  // The lines whose bands a device's memory has. It needs complete().
  std::span<const Index> owner_lines(Index device) const { return owner_lines_[device]; }

  const TraceView& view;
  const Trace& trace;
  const Labels labels;
  const Interval window;        // that is selected
  Interval extent = kNoTime;    // of everything in it
  Interval gpu_span = kNoTime;  // of the operations
  std::vector<Group> groups;
  std::vector<Track> tracks;

 private:
  void find_extent(const Scope& scope, const std::vector<SampleSeries>& samples);
  Interval plotted() const { return {window.start, std::min(window.end, extent.end + 1)}; }
  TrackDrafts draft_streams();
  void draft_memory(std::vector<MemoryPlots> memory, TrackDrafts& gpus) const;
  void add_gpus(TrackDrafts gpus, bool are_beside_work, const std::vector<SampleSeries>& samples);
  std::string short_name(std::string_view file) const;
  void add_threads(TrackDrafts threads, const std::vector<bool>& launches);
  void add_group(Group group, std::vector<TrackDraft> drafts);
  std::optional<Place> find(TrackKind kind, Index owner, Index row, Time start) const;

  std::span<const std::string> file_of_process_;
  std::size_t common_folder_;  // the length of what all their paths begin with
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Index> track_of_lane_;
  std::vector<Index> group_of_track_;
  std::map<std::pair<TrackKind, Index>, Index> track_by_owner_;
  DerivedSpans projections_;
  DerivedSpans graph_launches_;
  DerivedSpans unfinished_;
  SampledSpans sampled_;

  // Read only once is_complete_ is set.
  DerivedSpans gaps_;
  std::vector<std::vector<Index>> owner_lines_;
  std::vector<std::unique_ptr<Lane>> late_lanes_;  // by id; mostly null
  std::atomic<bool> is_complete_ = false;
};

}  // namespace warptrace
