#include "view/scene.h"

#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "trace/clock_alignment.h"
#include "view/sensor_tracks.h"
#include "view/thread_tracks.h"

namespace warptrace {
namespace {

std::vector<bool> threads_that_launch(const Trace& trace) {
  std::vector<bool> launches(trace.threads.size());
  for (const Operation& operation : trace.operations) {
    if (operation.call != kNone) launches[trace.calls[operation.call].thread] = true;
  }
  return launches;
}

bool has_fine_counters(const Trace& trace) {
  return std::ranges::any_of(trace.counter_samples,
                             [](const CounterSample& sample) { return sample.issue >= 0; });
}

std::string rank_and_host(const Trace& trace, std::int32_t rank, StringId host) {
  const auto is_elsewhere = [host](const Process& other) {
    return other.identity.role == Role::kProgram && other.identity.host != host;
  };
  const bool names_host = host != 0 && std::ranges::any_of(trace.processes, is_elsewhere);
  return concat(rank == kUnknown ? "" : concat(", rank ", rank),
                names_host ? concat(" on ", trace.text(host)) : "");
}

std::string name_of(const Trace& trace, const Stream& stream, bool names_process) {
  const Identity& process = trace.processes[stream.process].identity;
  std::string owner;
  if (names_process)
    owner = process.rank == kUnknown ? concat("pid ", process.pid, ": ")
                                     : concat("rank ", process.rank, ": ");
  if (stream.kind == StreamKind::kMigration) return owner + "page migration";
  return concat(owner, "stream ", stream.id,
                stream.kind == StreamKind::kLegacyDefault ? " (default)" : "");
}

std::size_t common_folder_of(std::span<const std::string> paths) {
  std::string_view common = paths.empty() ? std::string_view() : paths.front();
  for (const std::string& path : paths) {
    if (!path.empty()) common = {common.begin(), std::ranges::mismatch(common, path).in1};
  }
  return common.find_last_of("/\\") + 1;
}

std::string with_commas(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, ", ");
}

}  // namespace

Scene::Scene(const TraceView& selected, std::span<const std::string> file_of_process)
    : untrimmed_(selected.untrimmed()),
      view(untrimmed_ ? *untrimmed_ : selected),
      trace(view.trace()),
      labels(view),
      window(selected.scope().window()),
      file_of_process_(file_of_process),
      common_folder_(common_folder_of(file_of_process)),
      unfinished_(find_unfinished(trace, labels, window)),
      gaps_(trace.devices.size()),
      owner_lines_(trace.devices.size()) {
  const std::vector<SampleSeries> samples = samples_by_device(trace, window);
  find_extent(selected.scope(), samples);

  TrackDrafts gpus;
  TrackDrafts threads;
  std::vector<TrackDraft> running;
  std::vector<MemoryPlots> memory;
  std::vector<bool> launches;
  run_in_parallel({[&] { gpus = draft_streams(); },
                   [&] {
                     for (PlotSteps& steps : plot_running_kernels(trace)) {
                       running.push_back(
                           TrackDraft::of_plot({.kind = TrackKind::kConcurrency,
                                                .name = "kernels running",
                                                .owner = static_cast<Index>(running.size())},
                                               std::move(steps)));
                     }
                   },
                   [&] {
                     sampled_ = join_samples(view, labels, selected.scope());
                     threads = draft_threads(trace, selected.scope(), sampled_);
                   },
                   [&] { memory = plot_memory(view, plotted()); },
                   [&] { launches = threads_that_launch(trace); }});
  for (auto& [device, drafts] : gpus) drafts.insert(drafts.begin(), std::move(running[device]));
  TrackDrafts sensors = draft_sensors(trace, samples, gpus);
  for (Index device = 0; device < unfinished_.size(); ++device) {
    if (unfinished_[device].empty()) continue;
    gpus[device].push_back(
        TrackDraft::of_spans({.kind = TrackKind::kUnfinished, .name = "not ended", .owner = device},
                             unfinished_[device]));
  }
  draft_memory(std::move(memory), gpus);
  // Only counters that are as fine as the kernels stand near those.
  TrackDrafts& with_counters = has_fine_counters(trace) ? gpus : sensors;
  for (const Counter& counter : kCounters) {
    std::vector<PlotSteps> plots = plot_counter(trace, counter, window);
    for (const Index device : std::views::keys(gpus)) {
      if (plots[device].size() == 0) continue;
      with_counters[device].push_back(TrackDraft::of_plot({.kind = TrackKind::kPlot,
                                                           .name = std::string(counter.title),
                                                           .unit = counter.unit,
                                                           .owner = device},
                                                          std::move(plots[device])));
    }
  }
  const bool has_work = !gpus.empty();
  add_gpus(std::move(gpus), false, {});
  add_threads(std::move(threads), launches);
  // Last, so that they do not part the kernels from their launches.
  add_gpus(std::move(sensors), has_work, samples);
}

void Scene::find_extent(const Scope& scope, const std::vector<SampleSeries>& samples) {
  const auto span_of = [&](const auto& rows, bool are_selected) {
    Interval span = kNoTime;
    for (const auto& row : rows) {
      if constexpr (requires { row.thread; }) {
        if (!are_selected && !scope.clip(row)) continue;
      }
      span = hull(span, {row.start, row.end});
    }
    return span;
  };
  const bool takes_all = !scope.has_range() && window == kAllTime;
  gpu_span = span_of(trace.operations, true);
  extent = gpu_span;
  for (const Interval span :
       {span_of(trace.calls, takes_all), span_of(trace.ranges, takes_all),
        span_of(trace.overheads, takes_all), span_of(trace.stack_samples, takes_all)})
    extent = hull(extent, span);
  for (const Table<Derived>& spans : unfinished_) extent = hull(extent, span_of(spans, true));
  for (const SampleSeries& series : samples) {
    if (series.empty() || (scope.has_range() && !trace.operations.empty())) continue;
    extent = hull(extent, {series.front()->time, shifted(series.back()->time, period_of(series))});
  }
  if (extent.start > extent.end) extent = {trace.origin, trace.origin};
  if (trace.operations.empty()) gpu_span = extent;
  for (Interval* span : {&extent, &gpu_span}) {
    const Time start = std::min(std::max(span->start, window.start), window.end);
    *span = {start, std::max(std::min(span->end, window.end), start)};
  }
}

TrackDrafts Scene::draft_streams() {
  projections_ = project_ranges(view);
  graph_launches_ = group_graph_launches(trace);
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

  TrackDrafts gpus;
  const auto tag_of = [this](const Operation& operation) { return labels.of(operation); };
  for (const auto& [device, own] : streams) {
    std::vector<TrackDraft>& drafts = gpus[device];
    drafts.push_back(
        {{.kind = TrackKind::kIdle, .name = "idle", .derived = &gaps_[device], .owner = device}});
    drafts.back().lanes.push_back(index_plot({}));
    drafts.push_back(TrackDraft::of_spans(
        {.kind = TrackKind::kProjection, .name = "ranges", .owner = device}, projections_[device]));
    drafts.push_back(TrackDraft::of_spans(
        {.kind = TrackKind::kGraphs, .name = "graphs", .owner = device}, graph_launches_[device]));
    const bool is_shared = std::get<0>(*own.begin()) != std::get<0>(*own.rbegin());
    for (const auto& [process, id, index] : own) {
      drafts.push_back(TrackDraft::of_rows(
          {.name = name_of(trace, trace.streams[index], is_shared), .owner = index},
          std::move(stackers[index]), trace.operations, tag_of));
    }
  }
  return gpus;
}

// A run may be out of memory before it has launched anything.
void Scene::draft_memory(std::vector<MemoryPlots> memory, TrackDrafts& gpus) const {
  for (Index device = 0; device < memory.size(); ++device) {
    MemoryPlots& plots = memory[device];
    if (plots.live.size() == 0) continue;
    const Track allocated{
        .kind = TrackKind::kPlot, .name = "allocated", .unit = "bytes", .owner = device};
    if (!plots.has_pool && !knows_owners(view)) {
      gpus[device].push_back(TrackDraft::of_plot(allocated, std::move(plots.live)));
      continue;
    }
    TrackDraft stack{{.kind = TrackKind::kMemory,
                      .name = "memory",
                      .unit = "bytes",
                      .owner_lanes = knows_owners(view) ? OwnerPlots::kMaxBands : 0,
                      .owner = device}};
    while (stack.lanes.size() < stack.track.owner_lanes) stack.lanes.push_back(index_plot({}));
    stack.lanes.push_back(index_plot(std::move(plots.live)));
    if (plots.has_pool) stack.lanes.push_back(index_plot(std::move(plots.with_cache)));
    gpus[device].push_back(std::move(stack));
    gpus[device].push_back(TrackDraft::of_plot(allocated, std::move(plots.allocated)));
  }
}

std::string Scene::short_name(std::string_view file) const {
  return std::string(file.substr(std::min(common_folder_, file.size())));
}

std::string Scene::distinct_title(const Group& group) const {
  const bool is_shared = std::ranges::count(groups, group.title, &Group::title) > 1;
  return is_shared && !group.file.empty() ? concat(group.title, " of ", short_name(group.file))
                                          : group.title;
}

// `samples` are empty unless these are sensors.
void Scene::add_gpus(TrackDrafts gpus, bool are_beside_work,
                     const std::vector<SampleSeries>& samples) {
  std::vector<std::set<std::int32_t>> ranks(trace.devices.size());
  std::vector<std::string_view> files(trace.devices.size());
  for (const Stream& stream : trace.streams) {
    const auto device = static_cast<Index>(stream.device);
    const Identity& process = trace.processes[stream.process].identity;
    if (process.role == Role::kProgram) ranks[device].insert(process.rank);
    if (!file_of_process_.empty()) files[device] = file_of_process_[stream.process];
  }
  std::set<std::tuple<std::int32_t, std::string_view, std::string_view, std::int32_t, Index>> order;
  for (const auto& [index, drafts] : gpus) {
    const Device& device = trace.devices[index];
    order.emplace(ranks[index].size() == 1 ? *ranks[index].begin() : kUnknown,
                  trace.text(device.host), files[index], device.properties.ordinal, index);
  }
  for (const auto& [rank, host, file, ordinal, index] : order) {
    const Device& device = trace.devices[index];
    add_group({.device = index,
               .is_gpu = !are_beside_work,
               .is_log = !samples.empty() && is_logged(trace, samples[index]),
               .title = concat(are_beside_work ? "Sensors of GPU " : "GPU ",
                               ordinal == kUnknown ? "?" : concat(ordinal),
                               rank_and_host(trace, rank, device.host)),
               .subtitle =
                   with_commas({std::string(trace.text(device.properties.name)), short_name(file)}),
               .file = std::string(file),
               .rank = rank},
              std::move(gpus[index]));
  }
}

void Scene::add_threads(TrackDrafts threads, const std::vector<bool>& launches) {
  std::set<std::tuple<bool, std::int32_t, Index, bool, std::uint64_t, Index>> order;
  for (const auto& [index, drafts] : threads) {
    const Thread& thread = trace.threads[index];
    const Identity& process = trace.processes[thread.process].identity;
    const bool is_worker = thread.id != process.pid;
    const bool is_minor =
        is_worker && !launches[index] && std::ranges::none_of(drafts, [](const TrackDraft& draft) {
          return style_of(draft.track.kind).shows_program;
        });
    order.emplace(is_minor, process.rank, thread.process, is_worker, thread.id, index);
  }
  for (const auto& [is_minor, rank, process_index, is_worker, id, index] : order) {
    const Identity& process = trace.processes[process_index].identity;
    const Table<Derived>& sampled = sampled_.activities[index];
    const std::uint32_t pid =
        sampled.empty() ? process.pid : trace.stack_samples[sampled[0].source].pid;
    const std::string file = file_of_process_.empty() ? "" : file_of_process_[process_index];
    const std::string owner =
        concat(pid == process.pid || pid == 0 ? "process " : "child of process ", process.pid,
               rank_and_host(trace, rank, process.host));
    add_group({.is_minor = is_minor,
               .title = title_of_thread(trace, index, pid),
               .subtitle = with_commas(
                   {std::string(name_of_thread(trace, index)), owner, short_name(file)}),
               .file = file,
               .rank = rank},
              std::move(threads[index]));
  }
}

void Scene::add_group(Group group, std::vector<TrackDraft> drafts) {
  for (TrackDraft& draft : drafts) {
    if (draft.lanes.empty()) continue;
    const auto id = static_cast<Index>(tracks.size());
    draft.track.first_lane = lane_count();
    draft.track.lane_count = static_cast<Index>(draft.lanes.size());
    std::ranges::move(draft.lanes, std::back_inserter(lanes_));
    track_of_lane_.resize(lanes_.size(), id);
    group_of_track_.push_back(static_cast<Index>(groups.size()));
    track_by_owner_[{draft.track.kind, draft.track.owner}] = id;
    tracks.push_back(std::move(draft.track));
    group.tracks.push_back(id);
  }
  groups.push_back(std::move(group));
}

void Scene::complete() {
  late_lanes_.resize(lanes_.size());
  const auto add_gaps = [this] {
    DerivedSpans found = find_idle_gaps(view);
    for (Index device = 0; device < found.size(); ++device) {
      if (found[device].empty()) continue;
      gaps_[device] = std::move(found[device]);
      late_lanes_[find_track(TrackKind::kIdle, device)->first_lane] =
          std::move(TrackDraft::of_spans({}, gaps_[device]).lanes.front());
    }
  };
  const auto add_owners = [this] {
    if (std::ranges::none_of(tracks, &Track::owner_lanes)) return;
    std::vector<OwnerPlots> owners = plot_owners(view, plotted());
    for (Index device = 0; device < owners.size(); ++device) {
      const Track* track = find_track(TrackKind::kMemory, device);
      if (track == nullptr) continue;
      owner_lines_[device] = std::move(owners[device].lines);
      for (Index band = 0; band < owners[device].tops.size(); ++band)
        late_lanes_[track->first_lane + band] = index_plot(std::move(owners[device].tops[band]));
    }
  };
  run_in_parallel({add_gaps, add_owners});
  is_complete_ = true;
}

const Lane& Scene::lane(Index id) const {
  return is_complete_ && late_lanes_[id] ? *late_lanes_[id] : *lanes_[id];
}

const Track* Scene::find_track(TrackKind kind, Index owner) const {
  const auto found = track_by_owner_.find({kind, owner});
  return found == track_by_owner_.end() ? nullptr : &tracks[found->second];
}

std::optional<Place> Scene::find(TrackKind kind, Index owner, Index row, Time start) const {
  const Track* track = find_track(kind, owner);
  if (track == nullptr) return std::nullopt;
  for (const Index id : track->lanes()) {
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

StackId Scene::stack_at(Place place) const {
  const Track& track = track_of(place.lane);
  const Index row = lane(place.lane).row_at(place.index);
  switch (track.kind) {
    case TrackKind::kStream:
      return view.call_sites().stack_of(trace.operations[row]);
    case TrackKind::kUnfinished:
      return view.call_sites().stack_of(trace.running[(*track.derived)[row].source]);
    case TrackKind::kCalls:
      return trace.calls[row].stack;
    case TrackKind::kActivities:
    case TrackKind::kSampledStacks:
      return trace.stack_samples[(*track.derived)[row].source].stack;
    default:
      return 0;
  }
}

}  // namespace warptrace
