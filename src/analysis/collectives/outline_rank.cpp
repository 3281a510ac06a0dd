#include <algorithm>
#include <map>
#include <set>

#include "analysis/collectives/blocked_time.h"
#include "analysis/collectives/rank_outline.h"
#include "analysis/names.h"
#include "analysis/stacks/stack_totals.h"
#include "base/unicode.h"
#include "trace/job_ranks.h"

namespace warptrace {
namespace {

constexpr std::size_t kOutlinedKernels = 32;
constexpr std::size_t kOutlinedLines = 6;

std::vector<LineShare> largest_places(const CallSites& sites, const TimeByStack& times) {
  std::vector<LineShare> places = sites.places(times);
  places.resize(std::min(places.size(), kOutlinedLines));
  places.shrink_to_fit();
  return places;
}

class Outliner {
 public:
  Outliner(const TraceView& rank, Index device, Interval own)
      : view_(rank), trace_(rank.trace()), device_(device) {
    Interval& judged = outline_.judged = kNoTime;
    outline_.steps = rank.steps().count();
    if (outline_.steps > 0) {
      judged = rank.steps().time();
      return;
    }
    for (const Operation& operation : starting_in(trace_.operations, own)) {
      if (trace_.device_of(operation) == device)
        judged = hull(judged, {operation.start, operation.end});
    }
  }

  void add(const Collective& collective, CollectiveTiming timing) {
    const Operation& kernel = *collective.kernel;
    OutlinedCollective row{kernel.start,   kernel.end,      timing.ready,
                           timing.blocked, timing.computed, collective.bytes};
    const bool has_peers =
        has_one_peer(collective.call().kind) && collective.kind != CollectiveKind::kAllToAll;
    std::set<std::pair<CollectiveKind, std::int32_t>> directions;
    for (const CollectiveCall& call :
         has_peers ? collective.calls : std::span(&collective.call(), 1)) {
      if (!directions.emplace(call.kind, call.peer).second) continue;
      // The numbers of an all-to-all's sends differ from peer to peer.
      const std::uint64_t sequence = has_one_peer(call.kind) == has_peers ? call.sequence : 0;
      CollectiveSeries series{.kind = collective.kind,
                              .communicator = call.communicator,
                              .size = call.size,
                              .rank = call.rank,
                              .captured_as = collective.is_replayed ? sequence : 0,
                              .stream = collective.is_replayed ? 0 : number_of_stream(kernel),
                              .part = collective.part,
                              .shares_kernel = directions.size() > 1};
      if (has_peers && call.peer != kUnknown) {
        series.direction = call.kind;
        series.peer = call.peer;
      }
      row.sequence = collective.is_replayed ? 0 : static_cast<std::uint32_t>(sequence);
      row.series = number_of(series, collective);
      outline_.collectives.push_back(row);
      row.bytes = 0;
      row.blocked = 0;
    }
    note_blocking(kernel, outline_.judged.holds(kernel.start) ? timing.blocked : 0);
  }

  RankOutline finish() && {
    describe_origin();
    sum_up_kernels();
    outline_.held_back = view_.idle_causes().totals_in(
        outline_.judged)[device_][static_cast<std::size_t>(IdleCause::kUnexplained)];
    if (trace_.has_stacks()) {
      outline_.blocked_lines = largest_places(view_.call_sites(), blocked_by_stack_);
      outline_.idle_lines =
          largest_places(view_.call_sites(), idle_time_by_stack(*view_.part_from(outline_.judged)));
    }
    return std::move(outline_);
  }

 private:
  std::uint32_t number_of_stream(const Operation& kernel) {
    return streams_.try_emplace(kernel.stream, streams_.size()).first->second;
  }

  Index number_of(const CollectiveSeries& nameless, const Collective& collective) {
    const StringId name =
        name_of(collective.kind).empty() ? trace_.work_of(*collective.kernel).name : 0;
    const auto [entry, is_new] = series_.try_emplace({nameless, name}, series_.size());
    if (is_new) outline_.series.emplace_back(nameless).name = name_of(trace_, collective);
    return entry->second;
  }

  void note_blocking(const Operation& kernel, Time blocked) {
    if (blocked > 0 && trace_.has_stacks())
      accumulate(blocked_by_stack_[view_.call_sites().stack_of(kernel)], blocked);
    if (blocked <= longest_blocked_) return;
    longest_blocked_ = blocked;
    longest_ = &kernel;
  }

  void describe_origin() {
    const Process& process = trace_.processes[trace_.process_of(*longest_)];
    outline_.world_size = world_size_of(process);
    outline_.clock_origin = trace_.origin;
    Evidence& origin = outline_.origin;
    origin.set_gpu(trace_, device_);
    origin.pid = process.identity.pid;
    if (process.identity.rank != kUnknown) origin.rank = process.identity.rank;
    origin.worst = {longest_->start - trace_.origin, longest_->end - trace_.origin};
    origin.stream = trace_.streams[longest_->stream].id;
    origin.operation = label_of(trace_, trace_.work_of(*longest_));
    origin.operation_correlation = longest_->correlation;
    if (longest_->call == kNone) return;
    origin.call = trace_.text(trace_.calls[longest_->call].name);
    origin.call_correlation = trace_.calls[longest_->call].correlation;
  }

  void sum_up_kernels() {
    std::vector<Time> by_work(trace_.works.size());
    Coverage computing;
    for (const Operation& operation : starting_in(trace_.operations, outline_.judged)) {
      if (trace_.device_of(operation) != device_ || view_.kernel_classes().communicates(operation))
        continue;
      accumulate(by_work[operation.work], duration(operation));
      if (computes(trace_.work_of(operation).kind)) computing.add(operation.start, operation.end);
    }
    outline_.compute_time = computing.total();
    std::map<std::tuple<StringId, WorkKind, CopyDirection>, std::pair<Time, Index>> by_name;
    for (Index index = 0; index < by_work.size(); ++index) {
      if (by_work[index] == 0) continue;
      const Work& work = trace_.works[index];
      auto& [time, any_work] = by_name[{work.name, work.kind, work.direction}];
      accumulate(time, by_work[index]);
      any_work = index;
    }
    std::vector<std::pair<Time, Index>> largest;
    for (const auto& [name, sum] : by_name) largest.push_back(sum);
    std::ranges::sort(largest, std::greater{});
    largest.resize(std::min(largest.size(), kOutlinedKernels));
    std::map<std::string, Time> by_label;
    for (const auto& [time, work] : largest) {
      const std::string label = label_of(trace_, trace_.works[work]);
      accumulate(by_label[elide(label.substr(0, label.find('<')), 48)], time);
    }
    outline_.kernels.assign(by_label.begin(), by_label.end());
    std::ranges::stable_sort(outline_.kernels, std::greater{},
                             &std::pair<std::string, Time>::second);
  }

  const TraceView& view_;
  const Trace& trace_;
  Index device_;
  RankOutline outline_;
  std::map<Index, std::uint32_t> streams_;
  std::map<std::pair<CollectiveSeries, StringId>, Index> series_;
  TimeByStack blocked_by_stack_;
  const Operation* longest_ = nullptr;
  Time longest_blocked_ = -1;
};

}  // namespace

std::vector<RankOutline> outline_rank(const TraceView& rank, Interval own,
                                      const std::vector<Finding>& findings) {
  const Trace& trace = rank.trace();
  const std::span<const Collective> collectives = rank.collectives().among(trace.operations);
  if (collectives.empty()) return {};
  const std::vector<CollectiveTiming> timings = time_collectives(rank);
  std::map<Index, Outliner> by_device;
  for (std::size_t row = 0; row < collectives.size(); ++row) {
    const Operation& kernel = *collectives[row].kernel;
    const Index device = trace.device_of(kernel);
    if (own.holds(kernel.start) && !trace.processes[trace.process_of(kernel)].omits_work)
      by_device.try_emplace(device, rank, device, own)
          .first->second.add(collectives[row], timings[row]);
  }
  std::vector<RankOutline> outlines;
  for (auto& [device, outliner] : by_device)
    outlines.emplace_back(std::move(outliner).finish()).findings = findings;
  return outlines;
}

}  // namespace warptrace
