#include "analysis/collectives/collective_hang.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/collectives/job_summary.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

constexpr std::string_view kNeverCalled = "never-called";
constexpr std::string_view kCalledAnother = "called-another";
constexpr std::string_view kInAnother = "in-another";
constexpr std::string_view kNotStarted = "not-started";
constexpr std::string_view kFinishedIt = "finished-it";
constexpr std::string_view kExited = "exited";

using Standings = std::vector<const RankStanding*>;

std::string describe_collective(std::string_view name, std::uint64_t bytes) {
  return concat(elide(name, 60), bytes == 0 ? "" : " of " + format_bytes(bytes));
}

std::vector<std::int32_t> numbers_of(const Standings& ranks) {
  std::vector<std::int32_t> numbers;
  for (const RankStanding* rank : ranks) {
    if (rank->rank) numbers.push_back(*rank->rank);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::string name_all(const Standings& ranks) {
  if (const std::vector<std::int32_t> numbers = numbers_of(ranks); !numbers.empty())
    return describe_ranks(numbers);
  return ranks.size() == 1 ? concat("process ", ranks[0]->pid)
                           : count_of(ranks.size(), "process", "processes");
}

std::string capitalized(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z')
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

bool is_numbered(const CollectiveCall& call) {
  return call.sequence != 0 && !has_one_peer(call.kind);
}

bool is_waiting(const RankStanding& rank) {
  return rank.pending && rank.pending->length >= kShortestHang / 2;
}

// Ranks that are absent for one reason.
struct Absence {
  std::string_view reason;
  std::string what;  // follows their names
  Standings ranks;
};

// The ranks that wait in one collective, and the ones that they wait for.
class Standstill {
 public:
  // `pending` is that of the first of them.
  Standstill(Standings waiting, const PendingCollective& pending, const Standings& members)
      : waiting_(std::move(waiting)), pending_(&pending), first_file_(waiting_.front()->file) {
    std::map<std::string, Absence> by_words;
    Standings partners;
    for (const RankStanding* rank : members) {
      if (std::ranges::binary_search(waiting_, rank) || !is_awaited(*rank)) continue;
      if (is_in_the_same_transfer(*rank)) {
        partners.push_back(rank);
        continue;
      }
      Absence own = explain_absence(*rank);
      by_words.try_emplace(own.what, own).first->second.ranks.push_back(rank);
    }
    for (auto& [words, absence] : by_words) absences_.push_back(std::move(absence));
    std::ranges::stable_sort(absences_, {},
                             [](const Absence& one) { return one.reason == kInAnother; });
    lacks_members_ = has_one_peer(call().kind)
                         ? absences_.empty() && partners.empty()
                         : members.size() < std::max<std::size_t>(call().size, 2);
    std::ranges::copy(partners, std::back_inserter(waiting_));
  }

  // The cause lies with ranks that are not themselves waiting, or else where all have come. In a
  // deadlock, the fewer are taken to be wrong.
  auto nearness_to_cause() const {
    const bool has_free_rank = !absences_.empty() && absences_.front().reason != kInAnother;
    return std::tuple(has_free_rank, absences_.empty() && !lacks_members_, !absences_.empty(),
                      waiting_.size(), pending().length);
  }

  RunFailure describe(const std::string& missing_ranks) const {
    const PendingCollective& own = pending();

    RunFailure failure{
        .id = kCollectiveHang,
        .message = concat(capitalized(name_all(waiting_)), " waited in ",
                          describe_collective(own.name, own.bytes),
                          is_numbered(call()) ? concat(" (number ", format_count(call().sequence),
                                                       " of its communicator)")
                                              : "",
                          " for ", format_duration(own.length), ", from ",
                          format_duration(own.since), " until ", own.until, "."),
        .fix = fix(missing_ranks),
        .where = own.where,
        .span = Interval{own.since, shifted(own.since, own.length)},
        .file = first_file_};
    HungCollective& hung = failure.collective.emplace(
        HungCollective{own.name, own.bytes, call().communicator, call().sequence,
                       numbers_of(waiting_), own.where});
    constexpr std::size_t kMaxSentences = 3;
    for (std::size_t at = 0; at < absences_.size(); ++at) {
      const Absence& absence = absences_[at];
      if (at < kMaxSentences)
        failure.message +=
            concat(" ", capitalized(name_all(absence.ranks)), " ", absence.what, ".");
      for (const RankStanding* rank : absence.ranks) {
        const bool is_in_a_call =
            rank->pending && !rank->pending->where.empty() && absence.reason != kNotStarted;
        hung.absent.push_back(
            {rank->rank, absence.reason, is_in_a_call ? rank->pending->where : rank->where});
      }
    }
    if (lacks_members_ || absences_.empty()) failure.message += describe_the_rest(missing_ranks);
    if (hung.absent.empty()) return failure;
    failure.rank = hung.absent.front().rank;
    if (!hung.absent.front().where.empty()) failure.where = hung.absent.front().where;
    return failure;
  }

 private:
  const PendingCollective& pending() const { return *pending_; }
  const CollectiveCall& call() const { return pending().calls.front(); }

  const CommunicatorUse* use_by(const RankStanding& rank) const {
    const auto use = rank.communicators.find(call().communicator);
    return use == rank.communicators.end() ? nullptr : &use->second;
  }

  bool is_awaited(const RankStanding& rank) const {
    if (!has_one_peer(call().kind) || call().peer == kUnknown) return true;
    const CommunicatorUse* use = use_by(rank);
    const std::int32_t number =
        use != nullptr && use->rank != kUnknown ? use->rank : rank.rank.value_or(kUnknown);
    return std::ranges::count(pending().calls, number, &CollectiveCall::peer) > 0;
  }

  bool is_in_the_same_transfer(const RankStanding& rank) const {
    if (!rank.pending || !has_one_peer(call().kind)) return false;
    return std::ranges::any_of(pending().calls, [&rank](const CollectiveCall& own) {
      return std::ranges::any_of(rank.pending->calls, [&own](const CollectiveCall& theirs) {
        return has_one_peer(theirs.kind) && theirs.kind != own.kind && own.rank != kUnknown &&
               std::tie(theirs.communicator, theirs.sequence, theirs.bytes, theirs.rank,
                        theirs.peer) ==
                   std::tie(own.communicator, own.sequence, own.bytes, own.peer, own.rank);
      });
    });
  }

  // What the rank called in this one's place.
  const CollectiveCall* counterpart_of(const RankStanding& rank) const {
    if (!is_numbered(call())) return nullptr;
    if (rank.pending) {
      const CollectiveCall& own = rank.pending->calls.front();
      if (own.communicator == call().communicator && own.sequence == call().sequence &&
          !has_one_peer(own.kind))
        return &own;
    }
    const CommunicatorUse* use = use_by(rank);
    if (use == nullptr) return nullptr;
    const auto found = std::ranges::find(use->latest, call().sequence, &CollectiveCall::sequence);
    return found == use->latest.end() ? nullptr : &*found;
  }

  Absence explain_absence(const RankStanding& rank) const {
    const CollectiveCall* own = counterpart_of(rank);
    if (own != nullptr && (own->kind != call().kind || own->bytes != call().bytes))
      return {kCalledAnother, concat("called ", describe_collective(name_of(own->kind), own->bytes),
                                     " in its place")};
    if (rank.pending && is_waiting(rank)) {
      const CollectiveCall& other = rank.pending->calls.front();
      const bool is_same_communicator = other.communicator == call().communicator;
      if (is_same_communicator && is_numbered(call()) && is_numbered(other) &&
          other.sequence > call().sequence)
        return {kFinishedIt, "had finished it, and waited in a later one"};
      return {kInAnother, concat("waited elsewhere, in ",
                                 describe_collective(rank.pending->name, rank.pending->bytes),
                                 is_same_communicator ? "" : " of another communicator")};
    }
    if (rank.exited_at) return {kExited, concat("had ended at ", format_duration(*rank.exited_at))};
    if (!rank.exit.empty()) return {kExited, "had " + replace_all(rank.exit, "was ", "been ")};
    const CommunicatorUse* use = use_by(rank);
    if (own != nullptr || (is_numbered(call()) && use != nullptr && !use->latest.empty() &&
                           use->latest.front().sequence > call().sequence))
      return {kNotStarted, "called it, but had not begun it on the GPU"};
    return {kNeverCalled, "never called it"};
  }

  std::string describe_the_rest(const std::string& missing_ranks) const {
    if (!missing_ranks.empty()) return concat(" There is no trace of ", missing_ranks, " here.");
    return lacks_members_ ? " Not all of its ranks are here." : " All of its ranks are in it.";
  }

  std::string fix(const std::string& missing_ranks) const {
    if (absences_.empty() && (lacks_members_ || !missing_ranks.empty()))
      return "It waits for a rank that did not call the same collective. Open all the ranks' files "
             "together to see which one died, hangs or took another branch.";
    if (absences_.empty() || absences_.front().reason == kFinishedIt)
      return "No rank is missing, so look at the links between them: run with NCCL_DEBUG=WARN, and "
             "try nccl-tests on the same machines.";
    const std::string_view reason = absences_.front().reason;
    if (reason == kExited)
      return "Read that rank's output for an error. If it ran out of data before the others, give "
             "all ranks the same number of batches.";
    if (reason == kNeverCalled)
      return "See what holds that rank up. If it took another branch, let all ranks call the same "
             "collectives, also in logging, validation and checkpoints.";
    if (reason == kNotStarted)
      return "Look at the work that is queued before it on that rank's GPU.";
    return "All ranks must call the same collectives in the same order, with the same sizes. Look "
           "for a branch or a shape that depends on the rank or its data.";
  }

  Standings waiting_;  // in the order of their addresses, and then the first one's peers
  const PendingCollective* pending_;
  std::string first_file_;
  std::vector<Absence> absences_;
  bool lacks_members_ = false;
};

// Under --standby only the calls were counted. A rank then waits in the first that another has not
// made.
std::vector<RankStanding> with_waits_from_counts(std::vector<RankStanding> ranks) {
  std::map<std::uint64_t, std::uint64_t> called_by_all;  // by communicator
  for (const RankStanding& rank : ranks) {
    for (const auto& [communicator, use] : rank.communicators) {
      if (use.latest.empty()) continue;
      std::uint64_t& least = called_by_all.try_emplace(communicator, UINT64_MAX).first->second;
      least = std::min(least, use.latest.front().sequence);
    }
  }
  for (RankStanding& rank : ranks) {
    const CollectiveCall* first = nullptr;
    for (const auto& [communicator, use] : rank.communicators) {
      const auto call =
          std::ranges::find(use.latest, called_by_all[communicator] + 1, &CollectiveCall::sequence);
      if (call != use.latest.end() && (first == nullptr || call->time < first->time))
        first = &*call;
    }
    if (first == nullptr || rank.pending || !rank.untraced_wait) continue;
    rank.pending.emplace(rank.untraced_wait.value_or(PendingCollective())).take_from(*first);
  }
  return ranks;
}

Standings one_for_each_rank(const std::vector<RankStanding>& ranks) {
  const auto weight = [](const RankStanding* one) {
    return std::pair(one->communicates(), shifted(one->life.end, one->wall_origin));
  };
  std::map<std::pair<std::int32_t, std::uint32_t>, const RankStanding*> by_number;
  for (const RankStanding& rank : ranks) {
    const RankStanding*& known =
        by_number[{rank.rank.value_or(kUnknown), rank.rank ? 0 : rank.pid}];
    if (known == nullptr || weight(&rank) > weight(known)) known = &rank;
  }
  Standings chosen;
  for (const auto& [number, rank] : by_number) chosen.push_back(rank);
  std::ranges::sort(chosen);
  return chosen;
}

struct WaitingRanks {
  const PendingCollective* pending = nullptr;  // of the first
  Standings ranks;
  bool is_hang = false;
};

std::vector<WaitingRanks> group_by_collective(const Standings& ranks, bool has_hung_host) {
  using Key = std::tuple<std::uint64_t, std::uint64_t, std::string_view, std::uint64_t,
                         const RankStanding*>;
  std::map<Key, std::size_t> places;
  std::vector<WaitingRanks> groups;
  for (const RankStanding* rank : ranks) {
    if (!rank->pending) continue;
    const PendingCollective& pending = *rank->pending;
    const CollectiveCall& call = pending.calls.front();
    const Key key{call.communicator, call.sequence, pending.name,
                  call.kind == CollectiveKind::kAllToAll ? 0 : pending.bytes,
                  has_one_peer(call.kind) ? rank : nullptr};
    const auto [place, is_new] = places.try_emplace(key, groups.size());
    if (is_new) groups.push_back({&pending});
    groups[place->second].ranks.push_back(rank);
    groups[place->second].is_hang |= pending.is_hang || (has_hung_host && is_waiting(*rank));
  }
  return groups;
}

}  // namespace

std::optional<RunFailure> explain_collective_hang(const std::vector<RankStanding>& standings,
                                                  bool has_hung_host) {
  const std::vector<RankStanding> ranks = with_waits_from_counts(standings);
  const Standings all = one_for_each_rank(ranks);
  std::uint32_t world_size = 0;
  std::map<std::uint64_t, Standings> members;  // by communicator
  for (const RankStanding* rank : all) {
    world_size = std::max(world_size, rank->world_size);
    for (const auto& [communicator, use] : rank->communicators)
      members[communicator].push_back(rank);
  }
  std::optional<Standstill> cause;
  for (WaitingRanks& waiting : group_by_collective(all, has_hung_host)) {
    if (!waiting.is_hang) continue;
    const CollectiveCall& call = waiting.pending->calls.front();
    const bool is_of_all =
        call.communicator == 0 || call.size >= std::max<std::size_t>(all.size(), world_size);
    Standstill one(std::move(waiting.ranks), *waiting.pending,
                   is_of_all ? all : members[call.communicator]);
    if (!cause || one.nearness_to_cause() > cause->nearness_to_cause()) cause = std::move(one);
  }
  if (!cause) return std::nullopt;
  const std::vector<std::int32_t> numbers = numbers_of(all);
  return cause->describe(numbers.empty() ? "" : describe_missing_ranks(numbers, world_size));
}

}  // namespace warptrace
