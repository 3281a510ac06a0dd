#include "view/scene.h"

#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
#include "trace/range_order.h"
#include "view/sample_plot.h"

namespace warptrace {
namespace {

using Lanes = std::vector<std::unique_ptr<Lane>>;

constexpr std::array kPlottedBesideWork = {&Sample::utilization, &Sample::power,
                                           &Sample::temperature, &Sample::sm_clock};

template <class Rows, class TagOf>
Lanes index_lanes(Stacker& stacker, const Rows& table, const TagOf& tag_of) {
  using Slices = RowSlices<typename Rows::value_type, TagOf>;
  Lanes lanes;
  for (Table<Index>& rows : stacker.lanes)
    lanes.push_back(
        std::make_unique<IndexedLane<Slices>>(Slices{table.data(), std::move(rows), tag_of}));
  return lanes;
}

std::unique_ptr<Lane> index_plot(PlotSteps steps) {
  return std::make_unique<IndexedLane<PlotSteps>>(std::move(steps));
}

Stacker stack(const Table<Derived>& spans) {
  Stacker stacker;
  for (Index row = 0; row < spans.size(); ++row) {
    if (row > 0 && spans[row].depth != spans[row - 1].depth) stacker.start_below();
    stacker.add(row, spans[row].start, spans[row].end);
  }
  return stacker;
}

TrackKind track_kind_of(const Range& range) {
  if (range.kind == RangeKind::kFrame) return TrackKind::kFrames;
  return range.kind == RangeKind::kOperator ? TrackKind::kOperators : TrackKind::kRanges;
}

void widen(Interval& extent, const auto& rows) {
  for (const auto& row : rows)
    extent = {std::min(extent.start, row.start), std::max(extent.end, row.end)};
}

std::vector<bool> threads_that_launch(const Trace& trace) {
  std::vector<bool> launches(trace.threads.size());
  for (const Operation& operation : trace.operations) {
    if (operation.call != kNone) launches[trace.calls[operation.call].thread] = true;
  }
  return launches;
}

// PyTorch calls a thread "thread 41 (python)".
std::string_view own_name(const Trace& trace, const Thread& thread) {
  const std::string_view name = trace.text(thread.name);
  const std::string start = concat("thread ", thread.id, " (");
  return name.starts_with(start) && name.ends_with(')')
             ? name.substr(start.size(), name.size() - start.size() - 1)
             : name;
}

std::string where(const Trace& trace, std::int32_t rank, StringId host) {
  const auto is_elsewhere = [host](const Process& other) {
    return other.identity.role == Role::kProgram && other.identity.host != host;
  };
  const bool names_host = host != 0 && std::ranges::any_of(trace.processes, is_elsewhere);
  return concat(rank == kUnknown ? "" : concat(", rank ", rank),
                names_host ? concat(" on ", trace.text(host)) : "");
}

std::string name_of(const Trace& trace, const Stream& stream, bool names_process) {
  const std::string owner =
      names_process ? concat(" of pid ", trace.processes[stream.process].identity.pid) : "";
  if (stream.kind == StreamKind::kMigration) return "page migration" + owner;
  return concat("stream ", stream.id, stream.kind == StreamKind::kLegacyDefault ? " (default)" : "",
                owner);
}

}  // namespace

struct Scene::Draft {
  Track track;
  Index owner = 0;
  Lanes lanes;

  Draft(TrackKind kind, std::string name, Index its_owner, Stacker& stacker, const auto& table,
        const auto& tag_of)
      : track{.kind = kind, .name = std::move(name), .left_out = stacker.left_out},
        owner(its_owner),
        lanes(index_lanes(stacker, table, tag_of)) {}

  Draft(TrackKind kind, std::string name, Index device, const Table<Derived>& spans)
      : track{.kind = kind, .name = std::move(name), .derived = &spans}, owner(device) {
    Stacker stacker = stack(spans);
    track.left_out = stacker.left_out;
    lanes = index_lanes(stacker, spans, [](const Derived& span) { return span.label; });
  }

  Draft(TrackKind kind, std::string name, Index device, std::string_view unit,
        std::unique_ptr<Lane> lane)
      : track{.kind = kind, .name = std::move(name), .unit = unit}, owner(device) {
    if (lane->size() > 0 || kind == TrackKind::kIdle) lanes.push_back(std::move(lane));
  }
};

Scene::Scene(const TraceView& selected)
    : untrimmed_(selected.untrimmed()),
      view(untrimmed_ ? *untrimmed_ : selected),
      trace(view.trace()),
      labels(trace),
      gaps_(trace.devices.size()) {
  widen(gpu_span, trace.operations);
  extent = gpu_span;
  widen(extent, trace.calls);
  widen(extent, trace.ranges);
  widen(extent, trace.overheads);
  const std::vector<SampleSeries> samples = samples_by_device(trace, {-kForever, kForever});
  for (const SampleSeries& series : samples) {
    if (series.empty()) continue;
    widen(extent, std::array{Interval{series.front()->time,
                                      shifted(series.back()->time, period_of(series))}});
  }
  if (extent.start > extent.end) extent = {trace.origin, trace.origin};
  if (trace.operations.empty()) gpu_span = extent;

  Drafts gpus;
  Drafts threads;
  Lanes running;
  std::vector<bool> launches;
  run_in_parallel({[&] { gpus = draft_gpus(); },
                   [&] {
                     for (PlotSteps& steps : plot_running_kernels(trace))
                       running.push_back(index_plot(std::move(steps)));
                   },
                   [&] { threads = draft_threads(); },
                   [&] { launches = threads_that_launch(trace); }});
  Drafts sensors = draft_sensors(samples);
  const bool has_work = !gpus.empty();
  if (has_work) std::erase_if(sensors, [&](const auto& own) { return !gpus.contains(own.first); });
  // They are as fine as the kernels, so they stand right below those.
  for (const Counter& counter : kCounters) {
    std::vector<PlotSteps> plots = plot_counter(trace, counter);
    for (auto& [index, drafts] : gpus) {
      drafts.emplace_back(TrackKind::kPlot, std::string(counter.title), index, counter.unit,
                          index_plot(std::move(plots[index])));
    }
  }
  for (auto& [index, drafts] : gpus) {
    drafts.emplace(drafts.begin(), TrackKind::kConcurrency, "kernels running", index, "",
                   std::move(running[index]));
  }
  add_gpus(std::move(gpus), false);
  add_threads(std::move(threads), launches);
  // Last, so that they do not part the kernels from their launches.
  add_gpus(std::move(sensors), has_work);
}

void Scene::add_gpus(Drafts gpus, bool are_beside_work) {
  std::vector<std::set<std::int32_t>> ranks(trace.devices.size());
  for (const Stream& stream : trace.streams)
    ranks[static_cast<Index>(stream.device)].insert(trace.processes[stream.process].identity.rank);
  std::set<std::tuple<std::int32_t, std::string_view, std::int32_t, Index>> gpu_order;
  for (const auto& [index, drafts] : gpus) {
    const Device& device = trace.devices[index];
    gpu_order.emplace(ranks[index].size() == 1 ? *ranks[index].begin() : kUnknown,
                      trace.text(device.host), device.properties.ordinal, index);
  }
  for (const auto& [rank, host, ordinal, index] : gpu_order) {
    const Device& device = trace.devices[index];
    add_group({.device = index,
               .is_gpu = !are_beside_work,
               .title = concat(are_beside_work ? "Sensors of GPU " : "GPU ",
                               ordinal == kUnknown ? "?" : concat(ordinal),
                               where(trace, rank, device.host)),
               .subtitle = std::string(trace.text(device.properties.name))},
              std::move(gpus[index]));
  }
}

void Scene::add_threads(Drafts threads, const std::vector<bool>& launches) {
  std::set<std::tuple<bool, std::int32_t, Index, bool, std::uint64_t, Index>> order;
  for (const auto& [index, drafts] : threads) {
    const Thread& thread = trace.threads[index];
    const Identity& process = trace.processes[thread.process].identity;
    const bool is_worker = thread.id != process.pid;
    const bool is_minor =
        is_worker && !launches[index] && std::ranges::none_of(drafts, [](const Draft& draft) {
          return style_of(draft.track.kind).shows_program;
        });
    order.emplace(is_minor, process.rank, thread.process, is_worker, thread.id, index);
  }
  for (const auto& [is_minor, rank, process_index, is_worker, id, index] : order) {
    const Identity& process = trace.processes[process_index].identity;
    const std::string_view name = own_name(trace, trace.threads[index]);
    add_group({.is_minor = is_minor,
               .title = is_worker ? concat("Thread ", id) : "Main thread",
               .subtitle = concat(name, name.empty() ? "" : ", ", "process ", process.pid,
                                  where(trace, rank, process.host))},
              std::move(threads[index]));
  }
}

Scene::Drafts Scene::draft_gpus() {
  projections_ = project_ranges(view, labels);
  graph_launches_ = group_graph_launches(trace);
  std::vector<MemoryPlots> memory = plot_memory(view, extent.end);
  std::vector<Stacker> stackers(trace.streams.size());
  for (Index row = 0; row < trace.operations.size(); ++row) {
    const Operation& operation = trace.operations[row];
    stackers[operation.stream].add(row, operation.start, operation.end);
  }
  std::map<Index, std::set<std::tuple<Index, std::uint32_t, Index>>> streams;  // by device
  for (Index index = 0; index < stackers.size(); ++index) {
    const Stream& stream = trace.streams[index];
    if (!stackers[index].lanes.empty())
      streams[static_cast<Index>(stream.device)].emplace(stream.process, stream.id, index);
  }

  Drafts gpus;
  const auto tag_of = [this](const Operation& operation) { return labels.of(operation); };
  for (const auto& [device, own] : streams) {
    std::vector<Draft>& drafts = gpus[device];
    drafts.emplace_back(TrackKind::kIdle, "idle", device, "", index_plot({})).track.derived =
        &gaps_[device];
    drafts.emplace_back(TrackKind::kProjection, "ranges", device, projections_[device]);
    drafts.emplace_back(TrackKind::kGraphs, "graphs", device, graph_launches_[device]);
    const bool is_shared = std::get<0>(*own.begin()) != std::get<0>(*own.rbegin());
    for (const auto& [process, id, index] : own) {
      drafts.emplace_back(TrackKind::kStream, name_of(trace, trace.streams[index], is_shared),
                          index, stackers[index], trace.operations, tag_of);
    }
    for (const auto& [name, plot] : {std::pair("live", &MemoryPlots::live),
                                     {"cached", &MemoryPlots::cached},
                                     {"allocated", &MemoryPlots::allocated}}) {
      drafts.emplace_back(TrackKind::kPlot, name, device, "bytes",
                          index_plot(std::move(memory[device].*plot)));
    }
  }
  return gpus;
}

Scene::Drafts Scene::draft_sensors(const std::vector<SampleSeries>& samples) const {
  Drafts gpus;
  for (Index device = 0; device < samples.size(); ++device) {
    if (samples[device].empty()) continue;
    const auto steps = std::make_shared<const SampleSteps>(samples[device]);
    std::vector<Draft>& drafts = gpus[device];
    for (const Metric& metric : kMetrics) {
      const bool is_shown = trace.operations.empty()
                                ? !metric.is_limit
                                : std::ranges::count(kPlottedBesideWork, metric.member) > 0;
      const auto has_value = [&](const Sample* sample) { return sample->*metric.member >= 0; };
      if (!is_shown || std::ranges::none_of(samples[device], has_value)) continue;
      drafts.emplace_back(
          TrackKind::kPlot, std::string(metric.title), device, metric.unit,
          std::make_unique<IndexedLane<SamplePlot>>(SamplePlot{steps, metric.member}));
    }
  }
  return gpus;
}

Scene::Drafts Scene::draft_threads() const {
  const std::vector<Index> range_order = ranges_outer_first(trace);
  Drafts threads;
  const auto add_tracks = [&](TrackKind kind, const char* name, const auto& table, const auto& rows,
                              const auto& label_of) {
    std::vector<Stacker> stackers(trace.threads.size());
    for (const Index row : rows)
      stackers[table[row].thread].add(row, table[row].start, table[row].end);
    for (Index thread = 0; thread < stackers.size(); ++thread) {
      if (stackers[thread].lanes.empty()) continue;
      threads[thread].emplace_back(kind, name, thread, stackers[thread], table, label_of);
    }
  };
  const auto own_label = [this](const auto& row) { return labels.of(row); };
  const auto all_of = [](const auto& table) {
    return std::views::iota(Index{0}, static_cast<Index>(table.size()));
  };
  for (const auto& [kind, name] : {std::pair(TrackKind::kRanges, "ranges"),
                                   {TrackKind::kFrames, "Python"},
                                   {TrackKind::kOperators, "operators"}}) {
    std::vector<Index> rows;
    std::ranges::copy_if(range_order, std::back_inserter(rows), [&, wanted = kind](Index row) {
      return track_kind_of(trace.ranges[row]) == wanted;
    });
    add_tracks(kind, name, trace.ranges, rows, own_label);
  }
  add_tracks(TrackKind::kCalls, "CUDA calls", trace.calls, all_of(trace.calls), own_label);
  add_tracks(TrackKind::kOverhead, "overhead", trace.overheads, all_of(trace.overheads),
             [](const Overhead& row) {
               return Labels::of(TrackKind::kOverhead, static_cast<std::size_t>(row.kind));
             });
  return threads;
}

void Scene::add_group(Group group, std::vector<Draft> drafts) {
  for (Draft& draft : drafts) {
    if (draft.lanes.empty()) continue;
    const auto id = static_cast<Index>(tracks.size());
    draft.track.first_lane = lane_count();
    draft.track.lane_count = static_cast<Index>(draft.lanes.size());
    std::ranges::move(draft.lanes, std::back_inserter(lanes_));
    track_of_lane_.resize(lanes_.size(), id);
    track_by_owner_[{draft.track.kind, draft.owner}] = id;
    tracks.push_back(std::move(draft.track));
    group.tracks.push_back(id);
  }
  groups.push_back(std::move(group));
}

void Scene::add_idle_gaps() {
  DerivedSpans found = find_idle_gaps(view);
  for (Index device = 0; device < found.size(); ++device) {
    if (found[device].empty()) continue;
    gaps_[device] = std::move(found[device]);
    const Track& track = tracks[track_by_owner_.at({TrackKind::kIdle, device})];
    idle_lanes_[track.first_lane] =
        std::move(Draft(TrackKind::kIdle, "", device, gaps_[device]).lanes.front());
  }
  has_idle_lanes_ = true;
}

const Lane& Scene::lane(Index id) const {
  const bool is_filled =
      track_of(id).kind == TrackKind::kIdle && has_idle_lanes_ && idle_lanes_.contains(id);
  return is_filled ? *idle_lanes_.at(id) : *lanes_[id];
}

std::optional<Place> Scene::find(TrackKind kind, Index owner, Index row, Time start) const {
  const Track& track = tracks[track_by_owner_.at({kind, owner})];
  for (Index id = track.first_lane; id < track.first_lane + track.lane_count; ++id) {
    const Lane& own = lane(id);
    for (Index index = own.first_from(start); index < own.size() && own.at(index).start == start;
         ++index) {
      if (own.row_at(index) == row) return Place{id, index};
    }
  }
  return std::nullopt;
}

std::optional<Place> Scene::place_of_operation(Index row) const {
  const Operation& operation = trace.operations[row];
  return find(TrackKind::kStream, operation.stream, row, operation.start);
}

std::optional<Place> Scene::place_of_call(Index row) const {
  return find(TrackKind::kCalls, trace.calls[row].thread, row, trace.calls[row].start);
}

std::optional<Place> Scene::place_of_range(Index row) const {
  const Range& range = trace.ranges[row];
  return find(track_kind_of(range), range.thread, row, range.start);
}

}  // namespace warptrace
