#include "view/ledger.h"

#include <numeric>
#include <unordered_map>

#include "analysis/stacks/stack_totals.h"
#include "base/hash_factor.h"

namespace warptrace {
namespace {

class LedgerWalk {
 public:
  LedgerWalk(const Scene& scene, Interval window, Measures measures,
             const std::function<bool(Interval)>& is_summed,
             const std::function<void(const LedgerEntry&)>& visit)
      : scene_(scene),
        trace_(scene.trace),
        window_(overlap(window, scene.window)),
        measures_(measures),
        is_summed_(is_summed),
        visit_(visit) {}

  void run() const {
    if (window_.start >= window_.end) return;
    if (wants(Measure::kWork) || wants(Measure::kBusy)) add_operations();
    for (const Track& track : scene_.tracks) {
      if (track.kind == TrackKind::kCalls && wants(Measure::kCall))
        add_slices(track, Measure::kCall);
      if (track.kind == TrackKind::kConcurrency && wants(Measure::kRunning))
        add_slices(track, Measure::kRunning);
      if (track.kind == TrackKind::kIdle) add_gaps(track);
    }
  }

 private:
  bool wants(Measure measure) const { return measures_[static_cast<std::size_t>(measure)]; }

  bool meets(Interval span) const {
    return span.start < window_.end && (span.end > window_.start || span.start >= window_.start);
  }

  void add(Interval span, LedgerKey key, Time time) const {
    if (wants(key.measure) && meets(span)) visit_({span, key, time});
  }

  void add(Interval whole, LedgerKey key) const {
    const Interval selected = overlap(whole, scene_.window);
    if (selected.start <= selected.end) add(selected, key, duration(selected));
  }

  void for_each_slice(const Track& track, const auto& visit) const {
    for (const Index id : track.lanes()) {
      const Lane& lane = scene_.lane(id);
      for (Index index = lane.first_from(window_.start),
                 end = lane.first_starting_from(window_.end);
           index < end; ++index)
        visit(lane, index);
    }
  }

  void add_slices(const Track& track, Measure measure) const {
    for_each_slice(track, [&](const Lane& lane, Index index) {
      const Slice slice = lane.at(index);
      if (slice.tag > 0)
        add({slice.start, slice.end},
            {measure, track.first_lane, 0, static_cast<std::uint32_t>(slice.tag)});
    });
  }

  void add_operations() const {
    std::size_t first = trace_.operations.size();
    std::vector<Index> lane_of_stream(trace_.streams.size());
    std::vector<Index> lane_of_device(trace_.devices.size());
    for (const Track& track : scene_.tracks) {
      if (track.kind == TrackKind::kIdle) lane_of_device[track.owner] = track.first_lane;
      if (track.kind != TrackKind::kStream) continue;
      lane_of_stream[track.owner] = track.first_lane;
      for (const Index id : track.lanes()) {
        const Lane& lane = scene_.lane(id);
        if (const Index index = lane.first_from(window_.start); index < lane.size())
          first = std::min<std::size_t>(first, lane.row_at(index));
      }
    }
    const CallSites& sites = scene_.view.call_sites();
    std::vector<Coverage> busy(trace_.devices.size());
    for (const Operation& operation : std::span(trace_.operations).subspan(first)) {
      if (operation.start >= window_.end) break;
      add({operation.start, operation.end},
          {Measure::kWork, lane_of_stream[operation.stream], sites.stack_of(operation),
           scene_.labels.of(operation)});
      const Index device = trace_.device_of(operation);
      if (const Interval more = busy[device].add(operation.start, operation.end);
          more.start < more.end)
        add(more, {Measure::kBusy, lane_of_device[device]});
    }
  }

  void add_gaps(const Track& track) const {
    const bool wants_stacks =
        wants(Measure::kIdleRest) || wants(Measure::kIdleAwaited) || wants(Measure::kIdleSampled);
    if (!wants_stacks && !wants(Measure::kIdleCause)) return;
    for_each_slice(track, [&](const Lane& lane, Index index) {
      const Derived& gap = (*track.derived)[lane.row_at(index)];
      const Operation& next = trace_.operations[gap.source];
      if (wants(Measure::kIdleCause)) add_causes({gap.start, gap.end}, next, track.first_lane);
      if (wants_stacks) add_stacks({gap.start, gap.end}, next, track.first_lane);
    });
  }

  // A long gap with several causes is halved until each part has one, so that a range which cuts
  // it gets the causes of its own part.
  void add_causes(Interval gap, const Operation& next, Index lane) const {
    constexpr Time kShortestPart = 200 * kMicrosecond;
    constexpr Time kMostParts = 128;
    const IdleCauses& causes = scene_.view.idle_causes();
    const Time submitted = submit_time(trace_, next);
    const auto add_part = [&](const auto& self, Interval part, const IdleTimes& from_start,
                              const IdleTimes& from_end) -> void {
      IdleTimes times;
      std::ranges::transform(from_start, from_end, times.begin(), std::minus{});
      const Time middle = std::min(std::midpoint(part.start, part.end), submitted - 1);
      const bool is_enough = !meets(part) || is_summed_(part) ||
                             duration(part) < std::max(kShortestPart, duration(gap) / kMostParts) ||
                             std::ranges::max(times) >= duration(part) / 100 * 99;
      if (!is_enough && middle > part.start) {
        const IdleTimes from_middle = causes.explain({middle, gap.end}, next);
        self(self, {part.start, middle}, from_start, from_middle);
        self(self, {middle, part.end}, from_middle, from_end);
        return;
      }
      for (std::size_t cause = 0; cause < times.size(); ++cause) {
        if (times[cause] != 0)
          add(part, {Measure::kIdleCause, lane, 0, Labels::of(TrackKind::kIdle, cause)},
              times[cause]);
      }
    };
    add_part(add_part, gap, causes.explain(gap, next), {});
  }

  void add_stacks(Interval gap, const Operation& next, Index lane) const {
    const GapSides sides =
        sides_of_gap(scene_.view, gap, next).value_or(GapSides{{gap.start, gap.start}});
    if (sides.awaited.end < gap.end)
      add({sides.awaited.end, gap.end}, {Measure::kIdleRest, lane, sides.of_rest});
    if (duration(sides.awaited) == 0) return;
    add(sides.awaited, {Measure::kIdleAwaited, lane, sides.last_call, sides.launch});
    const HostSamples& samples = scene_.view.host_samples();
    samples.for_each(sides.thread, sides.awaited, [&](const StackSample& sample, Time time) {
      add(overlap({sample.start, sample.end}, sides.awaited),
          {Measure::kIdleSampled, lane, samples.stack_during(sample, sides.awaited), sides.launch},
          time);
    });
  }

  const Scene& scene_;
  const Trace& trace_;
  Interval window_;
  Measures measures_;
  const std::function<bool(Interval)>& is_summed_;
  const std::function<void(const LedgerEntry&)>& visit_;
};

}  // namespace

std::size_t LedgerKey::hash() const {
  const std::uint64_t owner = std::uint64_t{lane} << 8 | static_cast<std::uint8_t>(measure);
  return ((std::uint64_t{stack} << 32 | tag) * kHashFactor >> 16) + owner * kHashFactor;
}

void for_each_entry(const Scene& scene, Interval window, Measures measures,
                    const std::function<bool(Interval)>& is_summed,
                    const std::function<void(const LedgerEntry&)>& visit) {
  LedgerWalk(scene, window, measures, is_summed, visit).run();
}

std::vector<LedgerEntry> sum_entries(const Scene& scene, Interval window, Measures measures) {
  std::vector<LedgerEntry> sums;
  const auto hash = [](const LedgerKey& key) { return key.hash(); };
  std::unordered_map<LedgerKey, std::size_t, decltype(hash)> positions;
  const Interval summed = overlap(window, scene.window);
  const auto is_summed = [summed](Interval part) { return overlap(part, summed) == part; };
  for_each_entry(scene, window, measures, is_summed, [&](const LedgerEntry& entry) {
    const auto [position, is_new] = positions.try_emplace(entry.key, sums.size());
    if (is_new) sums.push_back({window, entry.key, 0, 0});
    LedgerEntry& sum = sums[position->second];
    const Time inside = duration(overlap(entry, window));
    accumulate(sum.time, inside == duration(entry) ? entry.time
                                                   : share_of(entry.time, inside, duration(entry)));
    ++sum.count;
  });
  return sums;
}

LivePeak find_live_peak(const Scene& scene, Index device, Interval window) {
  LivePeak peak{window.start};
  std::uint64_t most = 0;
  ChangeSums to_peak;
  ChangeSums since;
  for_each_live_change(scene.trace, scene.view.memory_blocks(), overlap(window, scene.window),
                       [&](const MemoryLevel& level, std::span<const LiveChange> changes) {
                         if (scene.trace.device_of(level) != device) return;
                         since.add(changes);
                         if (level.live <= most) return;
                         most = level.live;
                         peak.time = level.time;
                         to_peak.add(since.take());
                       });
  peak.owners = to_peak.take();
  return peak;
}

}  // namespace warptrace
