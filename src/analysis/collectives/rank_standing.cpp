#include "analysis/collectives/rank_standing.h"

#include <algorithm>
#include <ranges>

#include "analysis/ending.h"
#include "analysis/failure.h"
#include "analysis/last_work.h"
#include "analysis/stacks/thread_places.h"
#include "trace/job_ranks.h"
#include "trace/nccl_ledger.h"

namespace warptrace {
namespace {

struct LastSigns {
  const Call* launch = nullptr;
  const Collective* unfinished = nullptr;
  const Collective* longest = nullptr;
  const Range* inside_nccl = nullptr;
  const CollectiveCall* last_call = nullptr;
  std::map<std::uint64_t, CommunicatorUse> communicators;
};

class StandingFinder {
 public:
  StandingFinder(const TraceView& view, const Steps* steps)
      : view_(view),
        trace_(view.trace()),
        ending_(trace_),
        work_(find_last_work(trace_)),
        signs_(trace_.processes.size()) {
    // The step in which a watchdog gave up is the longest, and says nothing of what is usual.
    if (steps != nullptr) usual_ = {.median = steps->lengths().median};
    if (steps != nullptr) shortest_hang_ = shortest_hang(steps->lengths());
    for (const Process& process : trace_.processes) end_ = std::max(end_, process.last_time);
    gather_collectives();
    gather_calls();
  }

  std::vector<RankStanding> run() && {
    std::vector<RankStanding> standings;
    for (Index index = 0; index < signs_.size(); ++index) {
      const Process& process = trace_.processes[index];
      LastSigns& signs = signs_[index];
      const bool communicates =
          signs.longest != nullptr || signs.unfinished != nullptr || signs.inside_nccl != nullptr;
      if (process.identity.role != Role::kProgram ||
          (process.identity.rank == kUnknown && !communicates))
        continue;
      RankStanding& standing = standings.emplace_back();
      if (process.identity.rank != kUnknown) standing.rank = process.identity.rank;
      standing.pid = process.identity.pid;
      standing.world_size = world_size_of(process);
      standing.wall_origin = process.identity.wall_origin;
      standing.life = {process.identity.start, last_seen(trace_, index)};
      standing.where = last_place(index);
      standing.pending = find_pending(index, standing.where);
      standing.untraced_wait = find_untraced_wait(index, standing.where);
      standing.communicators = std::move(signs.communicators);
      if (process.ended && end_ - process.last_time > kShortestHang)
        standing.exited_at = process.last_time - trace_.origin;
    }
    if (standings.size() == 1 && ending_.is_known() && !ending_.was_stopped())
      standings[0].exit = ending_.describe();
    return standings;
  }

 private:
  void gather_collectives() {
    for (const Collective& collective : view_.collectives().unfinished()) {
      const Index process = trace_.process_of(*collective.kernel);
      if (work_[process].first_unfinished == collective.kernel)
        signs_[process].unfinished = &collective;
    }
    for (const Collective& collective : view_.collectives().among(trace_.operations)) {
      const Collective*& longest = signs_[trace_.process_of(*collective.kernel)].longest;
      if (longest == nullptr || duration(*collective.kernel) > duration(*longest->kernel))
        longest = &collective;
    }
  }

  void gather_calls() {
    constexpr std::size_t kLatestCalls = 64;
    const std::vector<CallKind> kinds = classify_calls(trace_.strings);
    for (const Call& call : trace_.calls) {
      if (issues_work(kinds[call.name])) signs_[trace_.process_of(call)].launch = &call;
    }
    for (const Range& range : trace_.ranges) {
      if (range.is_open && trace_.text(range.domain) == kNcclDomain)
        signs_[trace_.process_of(range)].inside_nccl = &range;
    }
    for (const CollectiveCall& call : std::views::reverse(trace_.collective_calls)) {
      LastSigns& signs = signs_[trace_.process_of(call)];
      if (signs.last_call == nullptr) signs.last_call = &call;
      CommunicatorUse& use = signs.communicators[call.communicator];
      use.rank = call.rank;
      if (!has_one_peer(call.kind) && use.latest.size() < kLatestCalls) use.latest.push_back(call);
    }
  }

  std::vector<LineShare> last_place(Index process) const {
    if (!trace_.has_stacks()) return {};
    const Time end =
        std::max(last_seen(trace_, process), trace_.processes[process].ended ? -kForever : end_);
    std::vector<LineShare> places = places_of_threads(view_, process, {end - kShortestHang, end});
    if (const Call* launch = signs_[process].launch; places.empty() && launch != nullptr) {
      places = view_.call_sites().places({{launch->stack, kShortestHang}});
      for (LineShare& place : places) place.is_after = true;
    }
    places.resize(std::min<std::size_t>(places.size(), 1));
    return places;
  }

  PendingCollective describe(const Collective& collective, Interval wait) const {
    PendingCollective pending{
        .name = name_of(trace_, collective),
        .bytes = collective.bytes,
        .calls = {collective.calls.begin(), collective.calls.end()},
        .since = wait.start - trace_.origin,
        .length = duration(wait),
        .is_hang = !ending_.is_success() && duration(wait) >= shortest_hang_,
        .until = ending_.describe_end(),
        .where = view_.call_sites().places(
            {{view_.call_sites().stack_of(*collective.kernel), duration(wait)}})};
    if (pending.calls.empty()) pending.calls.push_back({.kind = collective.kind});
    // A graph repeats its calls' numbers, and an all-to-all's differ from peer to peer.
    if (collective.is_replayed || collective.kind == CollectiveKind::kAllToAll) {
      const CollectiveCall& first = pending.calls.front();
      const bool keeps_number = !collective.is_replayed && !has_one_peer(first.kind);
      if (!keeps_number)
        pending.calls = {{.communicator = first.communicator,
                          .size = first.size,
                          .rank = first.rank,
                          .kind = collective.kind}};
    }
    return pending;
  }

  // NCCL connects two ranks inside the first call that needs it, which then blocks the host.
  PendingCollective describe_blocked_call(Index process, Interval wait,
                                          const std::vector<LineShare>& where) const {
    const LastSigns& signs = signs_[process];
    PendingCollective pending{.name = std::string(trace_.text(signs.inside_nccl->name)),
                              .calls = {CollectiveCall()},
                              .since = wait.start - trace_.origin,
                              .length = duration(wait),
                              .until = ending_.describe_end(),
                              .where = where};
    // Joining a large job takes minutes in which nothing is wrong, so a snapshot cannot tell.
    constexpr Time kLongestSetUp = 60 * kSecond;
    pending.is_hang =
        !ending_.is_success() &&
        pending.length >=
            (signs.longest == nullptr && ending_.is_snapshot() ? kLongestSetUp : shortest_hang_);
    if (signs.last_call != nullptr &&
        (signs.launch == nullptr || signs.last_call->time >= signs.launch->start) &&
        !pending.name.starts_with("ncclComm"))
      pending.take_from(*signs.last_call);

    return pending;
  }

  std::optional<PendingCollective> find_pending(Index process,
                                                const std::vector<LineShare>& where) const {
    const LastSigns& signs = signs_[process];
    if (signs.unfinished != nullptr) {
      const Time since = work_[process].stuck_since(trace_);
      return describe(*signs.unfinished, {since, std::max(since, last_seen(trace_, process))});
    }
    const Time last_launch = signs.launch == nullptr ? -kForever : signs.launch->end;
    // 0.1.0 left the range open in which a communicator was made.
    if (signs.inside_nccl != nullptr &&
        (last_launch < signs.inside_nccl->start || signs.longest == nullptr))
      return describe_blocked_call(
          process, {std::max(signs.inside_nccl->start, last_launch), signs.inside_nccl->end},
          where);
    if (signs.longest == nullptr || !ending_.is_known() || ending_.is_success() ||
        ending_.was_asked_to_stop())
      return std::nullopt;
    // A watchdog aborts the communicator, which ends its kernel, and then the program.
    const Operation& kernel = *signs.longest->kernel;
    if (duration(kernel) < shortest_hang(usual_) ||
        work_[process].finished_until - kernel.end > duration(kernel) / 10)
      return std::nullopt;
    PendingCollective aborted = describe(*signs.longest, {kernel.start, kernel.end});
    aborted.is_hang = true;
    aborted.until = "it was aborted, and " + aborted.until;
    return aborted;
  }

  std::optional<PendingCollective> find_untraced_wait(Index process,
                                                      const std::vector<LineShare>& where) const {
    const LastSigns& signs = signs_[process];
    if (!ending_.is_snapshot() || signs.launch != nullptr || signs.last_call == nullptr)
      return std::nullopt;
    const Interval wait{signs.last_call->time, last_seen(trace_, process)};
    if (duration(wait) < kShortestHang) return std::nullopt;
    return PendingCollective{.since = wait.start - trace_.origin,
                             .length = duration(wait),
                             .is_hang = true,
                             .until = ending_.describe_end(),
                             .where = where};
  }

  const TraceView& view_;
  const Trace& trace_;
  Ending ending_;
  Percentiles usual_;
  Time shortest_hang_ = kShortestHang;
  Time end_ = -kForever;
  std::vector<LastWork> work_;    // by process
  std::vector<LastSigns> signs_;  // by process
};

}  // namespace

void PendingCollective::take_from(const CollectiveCall& call) {
  name = name_of(call.kind);
  bytes = call.bytes;
  calls = {call};
}

std::vector<RankStanding> find_rank_standings(const TraceView& view, const Steps* steps) {
  const Trace& trace = view.trace();
  const bool has_ranks = std::ranges::any_of(
      trace.processes, [](const Process& one) { return one.identity.rank != kUnknown; });
  const bool communicates = !view.collectives().among(trace.operations).empty() ||
                            !view.collectives().unfinished().empty() ||
                            std::ranges::count(trace.strings, kNcclDomain) > 0;
  if (!(has_ranks || communicates) || trace.lacks_end() || view.selection().to != kForever ||
      view.omits_work())
    return {};
  return StandingFinder(view, steps).run();
}

}  // namespace warptrace
