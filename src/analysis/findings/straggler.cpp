#include <algorithm>
#include <set>

#include "analysis/collectives/job_summary.h"
#include "analysis/findings/job_rules.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

// Ranks are never quite even, and no fix makes them so.
constexpr Time kUnevennessDivisor = 20;

struct Suspects {
  std::vector<Index> ranks;
  Time saving = 0;
};

Suspects try_speeding_up(const JobContext& context, std::vector<Index> ranks) {
  std::vector<Time> savings(context.job.ranks().size());
  for (const Index rank : ranks) savings[rank] = context.lateness.of(rank).excess;
  return {std::move(ranks), context.replay.saving(context.lateness.saving_own_time(savings))};
}

std::vector<Index> ranked_by(const JobContext& context, Time Lateness::Rank::* measure) {
  std::vector<Index> ranks = context.job.judged_ranks();
  std::ranges::stable_sort(ranks, std::greater{},
                           [&](Index rank) { return context.lateness.of(rank).*measure; });
  return ranks;
}

// A rank may come last only because it has waited for another, so the replay decides.
Suspects find_latest_rank(const JobContext& context) {
  constexpr std::size_t kTried = 2;
  std::set<Index> tried;
  Suspects best;
  for (const auto measure : {&Lateness::Rank::caused, &Lateness::Rank::excess}) {
    const std::vector<Index> ranks = ranked_by(context, measure);
    for (const Index rank : std::span(ranks).first(std::min(kTried, ranks.size()))) {
      if (!tried.insert(rank).second) continue;
      if (Suspects one = try_speeding_up(context, {rank}); one.saving > best.saving)
        best = std::move(one);
    }
  }
  return best;
}

// Such as those of a slow host or a heavy stage, of which speeding up one gains nothing.
Suspects find_late_group(const JobContext& context) {
  std::vector<Index> ranks = ranked_by(context, &Lateness::Rank::excess);
  const Time most = context.lateness.of(ranks.front()).excess;
  std::erase_if(ranks, [&](Index rank) {
    return context.lateness.of(rank).excess <= most / 2 || !context.lateness.of(rank).is_steady;
  });
  return ranks.size() < 2 ? Suspects() : try_speeding_up(context, std::move(ranks));
}

Time waiting_caused_by(const JobContext& context, const std::vector<Index>& ranks) {
  Time waiting = 0;
  for (const Index rank : ranks) accumulate(waiting, context.lateness.of(rank).caused);
  return waiting;
}

bool causes_most_waiting(const JobContext& context, const std::vector<Index>& ranks) {
  return waiting_caused_by(context, ranks) >
         waiting_caused_by(context, context.job.judged_ranks()) / 4 * 3;
}

// Ranks that take turns on a GPU come late by turns: by as long as their kernels take, and by the
// time slices of the others' collectives.
Time lateness_by_turns(const Job& job) {
  if (!job.has_shared_gpu()) return 0;
  Time kernels = kForever;
  Time slices = 0;
  for (const Index rank : job.judged_ranks()) {
    kernels = std::min(kernels, job.in_window(rank, job.ranks()[rank].compute_time));
    slices = std::max(slices, job.in_window(rank, job.ranks()[rank].held_back));
  }
  accumulate(kernels, slices);
  return kernels;
}

class StragglerWriter {
 public:
  StragglerWriter(const JobContext& context, std::vector<Index> late_ranks)
      : context_(context),
        job_(context.job),
        late_(std::move(late_ranks)),
        is_late_(job_.ranks().size()) {
    for (const Index rank : late_) is_late_[rank] = true;
  }

  Finding blame() const {
    Finding finding = with_evidence();
    const std::uint64_t came_last = finding.evidence.count;
    const std::uint64_t matched = context_.lateness.of(late_.front()).matched;
    const bool is_one = late_.size() == 1;
    finding.message = concat(
        name_late_ranks(), is_one ? " comes last to " : " come last to ",
        is_one ? concat(format_count(came_last), " of its ", count_of(matched, "collective"))
               : count_of(came_last, "collective"),
        ", and the others lose ", context_.how_long(context_.lateness.of(late_.front()).excess),
        is_one ? " by it." : " by the latest.");
    explain(finding);
    if (job_.has_shared_gpu())
      finding.message += " Ranks here share a GPU, so they also wait for that.";
    return finding;
  }

  Finding blame_all() const {
    Finding finding = with_evidence();
    const std::vector<Index> ranks = ranked_by(context_, &Lateness::Rank::caused);
    const Time all = waiting_caused_by(context_, ranks);
    finding.message = concat(
        "The rank that comes last changes from step to step. The one that is waited for most, ",
        job_.ranks()[ranks.front()].name(), ", causes ",
        format_share(context_.lateness.of(ranks.front()).caused, all), " of the waiting.");
    finding.fix =
        "No one machine is at fault. Give the ranks equal work in each step, as by batching "
        "sequences of similar length. Let their pauses coincide: call gc.disable(), and "
        "gc.collect() on all ranks at the same step, and see that no data loader runs dry.";
    return finding;
  }

 private:
  const RankOutline& latest() const { return job_.ranks()[late_.front()]; }

  std::string name_late_ranks() const {
    std::vector<std::int32_t> numbers;
    for (const Index rank : late_)
      numbers.push_back(job_.ranks()[rank].origin.rank.value_or(job_.ranks()[rank].origin.gpu));
    std::ranges::sort(numbers);
    const std::string& host = latest().origin.host;
    const auto is_there = [&](Index rank) { return job_.ranks()[rank].origin.host == host; };
    const bool host_tells = !host.empty() && std::ranges::all_of(late_, is_there) &&
                            !std::ranges::all_of(job_.judged_ranks(), is_there);
    return describe_ranks(numbers, latest().origin.rank ? "Rank" : "GPU") +
           (host_tells ? " on " + host : "");
  }

  // The worst instance is the longest wait, on the clock of the rank that was waited for.
  Finding with_evidence() const {
    Index culprit = late_.empty() ? job_.judged_ranks().front() : late_.front();
    Evidence evidence;
    Interval worst{job_.window().start, job_.window().start};
    for (const Index rank : job_.judged_ranks()) {
      for (const Job::Visit& visit : job_.visits(rank)) {
        if (!visit.is_judged || visit.waiting == 0 ||
            (!late_.empty() && visit.late_rank != culprit))
          continue;
        accumulate(evidence.total, visit.waiting);
        if (visit.waiting <= duration(worst)) continue;
        worst.start = job_.collective(rank, visit).start;
        worst.end = worst.start + visit.waiting;
        evidence.operation = job_.series(rank, visit).name;
        culprit = visit.late_rank;
      }
      if (late_.empty() || is_late_[rank]) evidence.count += context_.lateness.of(rank).came_last;
    }
    const RankOutline& outline = job_.ranks()[culprit];
    evidence.total = context_.in_all(evidence.total);
    evidence.worst = {worst.start - outline.clock_origin, worst.end - outline.clock_origin};
    evidence.file = outline.origin.file;
    evidence.host = outline.origin.host;
    if (!late_.empty()) evidence.rank = outline.origin.rank;
    evidence.pid = outline.origin.pid;
    evidence.device = outline.origin.device;
    evidence.gpu = outline.origin.gpu;
    evidence.gpu_uuid = outline.origin.gpu_uuid;
    return {.id = std::string(kStraggler), .evidence = std::move(evidence)};
  }

  // How much more the latest rank has of something than the median of the ranks that are not late.
  Time excess_of(const auto& total_of) const {
    std::vector<Time> others;
    for (const Index rank : job_.judged_ranks()) {
      if (!is_late_[rank] &&
          job_.matching().group_of[rank] == job_.matching().group_of[late_.front()])
        others.push_back(job_.in_window(rank, total_of(job_.ranks()[rank])));
    }
    return job_.in_window(late_.front(), total_of(latest())) -
           (others.empty() ? 0 : percentiles_of(others).median);
  }

  std::pair<std::string, Time> kernel_with_most_excess() const {
    std::pair<std::string, Time> most;
    for (const auto& kernel : latest().kernels) {
      const Time excess = excess_of([&kernel](const RankOutline& rank) {
        const auto own =
            std::ranges::find(rank.kernels, kernel.first, &std::pair<std::string, Time>::first);
        return own == rank.kernels.end() ? 0 : own->second;
      });
      if (excess > most.second) most = {kernel.first, excess};
    }
    return most;
  }

  std::vector<LineShare> lines_with_excess(Time least) const {
    std::vector<LineShare> lines;
    for (LineShare line : latest().idle_lines) {
      const Time excess = excess_of([&line](const RankOutline& rank) {
        const auto own = std::ranges::find_if(
            rank.idle_lines, [&line](const LineShare& one) { return one.is_same_line(line); });
        return own == rank.idle_lines.end() ? 0 : own->time;
      });
      if (excess < least) continue;
      line.in_backward_pass = share_of(context_.in_all(excess), line.in_backward_pass, line.time);
      line.time = context_.in_all(excess);
      lines.push_back(std::move(line));
    }
    std::ranges::stable_sort(lines, std::greater{}, &LineShare::time);
    return lines;
  }

  // One of its own findings that the others lack, and that would save much of its excess. It
  // has one of the lines at which the rank is idle for longer, if those are known.
  const Finding* own_cause(Time excess, const std::vector<LineShare>& lines) const {
    const Finding* cause = nullptr;
    Time most = excess / 2;
    for (const Finding& finding : latest().findings) {
      const Time beyond = saving_of_rank(job_, late_.front(), finding.id) -
                          median_saving_of_others(job_, late_, finding.id);
      // A wait for the GPU only lays bare what the rank does more of.
      if (beyond <= most || is_wait_for_gpu(finding)) continue;
      if (!lines.empty() && !finding.where.empty() &&
          std::ranges::find_first_of(lines, finding.where, &LineShare::is_same_line) == lines.end())
        continue;
      most = beyond;
      cause = &finding;
    }
    return cause;
  }

  void explain(Finding& finding) const {
    const Time excess = context_.lateness.of(late_.front()).excess;
    const Time on_gpu = context_.lateness.of(late_.front()).kernel_excess;
    const std::string subject =
        late_.size() == 1 ? "Its" : concat("Of these, ", latest().name(), "'s");
    const std::string_view other =
        job_.judged_ranks().size() == 2 ? "the other's" : "the median rank's";
    const bool is_slow_on_gpu = context_.lateness.of(late_.front()).is_slow_on_gpu();
    if (!is_slow_on_gpu) finding.where = lines_with_excess(excess / 10);
    const Finding* cause = own_cause(excess, finding.where);
    if (is_slow_on_gpu) {
      const auto [kernel, in_kernel] = kernel_with_most_excess();
      finding.message +=
          concat(" ", subject, " kernels take ", context_.how_long(on_gpu), " longer than ", other,
                 in_kernel <= 0
                     ? ""
                     : concat(", most of all ", kernel, " (", context_.how_long(in_kernel), ")"),
                 ".");
      finding.fix =
          "If it has more to do, such as more layers or longer sequences, even out the work. If "
          "not, its GPU is slower: warptrace monitor on that machine shows throttling and other "
          "users.";
    } else {
      finding.message += concat(" ", subject, " GPU runs no kernel in ",
                                on_gpu > excess / 10 ? "most of " : "", "that time.");
      finding.fix =
          "Take the host work that only this rank does out of the step, or spread it over all "
          "ranks. If they all do the same, look for other load on its CPU cores, or a slower disk.";
    }
    if (cause == nullptr) return;
    finding.message += " " + cause->message;
    finding.fix = cause->fix;
    if (finding.where.empty()) finding.where = cause->where;
  }

  const JobContext& context_;
  const Job& job_;
  std::vector<Index> late_;
  std::vector<bool> is_late_;
};

}  // namespace

std::optional<Straggler> straggler(const JobContext& context) {
  const Job& job = context.job;
  if (job.judged_ranks().size() < 2 || waiting_caused_by(context, job.judged_ranks()) == 0)
    return std::nullopt;
  Suspects late = find_latest_rank(context);
  if (Suspects group = find_late_group(context); group.saving / 3 * 2 > late.saving)
    late = std::move(group);
  const Time of_all = context.replay.saving(context.lateness.evening_out());
  const bool gains_most = late.saving >= of_all / 5 * 3;
  const bool is_to_blame = gains_most || causes_most_waiting(context, late.ranks);
  if (!is_to_blame) late = {.saving = of_all};
  if (!context.matters(late.saving) || late.saving < lateness_by_turns(job) ||
      (!is_to_blame && late.saving < context.length() / kUnevennessDivisor))
    return std::nullopt;
  const StragglerWriter writer(context, late.ranks);
  Straggler found{is_to_blame ? writer.blame() : writer.blame_all(), std::move(late.ranks)};
  if (is_to_blame && !gains_most)
    found.finding.message += " The job gains less than that, since other ranks are late too.";
  context.set_saving(found.finding, late.saving);
  return found;
}

}  // namespace warptrace
