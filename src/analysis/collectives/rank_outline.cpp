#include "analysis/collectives/rank_outline.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace warptrace {
namespace {

constexpr std::size_t kFewestPerRank = 1024;

template <class Row>
void add_by_key(std::vector<Row>& sums, const std::vector<Row>& more, const auto& key,
                const auto& time) {
  const std::size_t most = std::max(sums.size(), more.size());
  for (const Row& row : more) {
    const auto sum = std::ranges::find(sums, std::invoke(key, row), key);
    if (sum == sums.end()) {
      sums.push_back(row);
    } else {
      accumulate(std::invoke(time, *sum), std::invoke(time, row));
    }
  }
  std::ranges::stable_sort(sums, std::greater{}, time);
  sums.resize(most);
}

void add_lines(std::vector<LineShare>& sums, const std::vector<LineShare>& more) {
  add_by_key(
      sums, more, [](const LineShare& line) { return std::tie(line.file, line.line); },
      &LineShare::time);
}

void add_findings(std::vector<Finding>& sums, const std::vector<Finding>& more) {
  for (const Finding& finding : more) {
    const auto sum = std::ranges::find(sums, finding.id, &Finding::id);
    if (sum == sums.end()) {
      sums.push_back(finding);
    } else if (sum->saving && finding.saving) {
      accumulate(*sum->saving, *finding.saving);
    }
  }
}

}  // namespace

std::string RankOutline::name() const {
  return origin.rank ? concat("rank ", *origin.rank) : concat("GPU ", origin.gpu);
}

const Finding* RankOutline::finding(std::string_view id) const {
  const auto own = std::ranges::find(findings, id, &Finding::id);
  return own == findings.end() ? nullptr : &*own;
}

void RankOutline::append(RankOutline next) {
  if (next.steps > 0 && steps == 0) {  // all so far was start-up
    std::swap(next.series, series);
    std::swap(next.collectives, collectives);
    next.is_trimmed = is_trimmed;
    std::swap(*this, next);
  } else if (next.steps > 0 || steps == 0) {
    judged = hull(judged, next.judged);
    steps += next.steps;
    accumulate(compute_time, next.compute_time);
    accumulate(held_back, next.held_back);
    using Named = std::pair<std::string, Time>;
    add_by_key(kernels, next.kernels, &Named::first, &Named::second);
    add_lines(idle_lines, next.idle_lines);
    add_lines(blocked_lines, next.blocked_lines);
    add_findings(findings, next.findings);
  }
  std::map<CollectiveSeries, Index> known;
  for (const CollectiveSeries& one : series) known.emplace(one, known.size());
  std::vector<Index> renumbered;
  for (const CollectiveSeries& one : next.series) {
    const auto [entry, is_new] = known.emplace(one, series.size());
    if (is_new) series.push_back(one);
    renumbered.push_back(entry->second);
  }
  for (OutlinedCollective collective : next.collectives) {
    collective.series = renumbered[collective.series];
    collectives.push_back(collective);
  }
}

void RankOutline::keep_last(std::size_t count) {
  if (collectives.size() <= count) return;
  auto first = collectives.end() - static_cast<std::ptrdiff_t>(count);
  while (first != collectives.end() && series[first->series].shares_kernel) ++first;
  collectives = {first, collectives.end()};
  collectives.shrink_to_fit();
  is_trimmed = true;
}

RankOutlines::RankOutlines(std::uint64_t memory_limit) {
  constexpr std::uint64_t kBytesPerCollective = 200;
  most_ = std::min<std::uint64_t>(most_, memory_limit / 10 / kBytesPerCollective);
}

void RankOutlines::add(RankOutline outline) {
  bound(outlines_.emplace_back(std::move(outline)), 0);
}

void RankOutlines::append(RankOutline next) {
  const auto known = std::ranges::find_if(outlines_, [&next](const RankOutline& one) {
    return one.origin.rank == next.origin.rank && one.origin.device == next.origin.device;
  });
  if (known == outlines_.end()) return add(std::move(next));
  const std::size_t size_before = known->collectives.size();
  known->append(std::move(next));
  bound(*known, size_before);
}

// It trims all by a good part at once, so that this takes linear time.
void RankOutlines::bound(RankOutline& grown, std::size_t size_before) {
  grown.keep_last(most_per_rank_);
  held_ = held_ - size_before + grown.collectives.size();
  if (held_ <= most_ || most_per_rank_ == kFewestPerRank) return;
  most_per_rank_ = std::max(most_ / 4 * 3 / outlines_.size(), kFewestPerRank);
  held_ = 0;
  for (RankOutline& outline : outlines_) {
    outline.keep_last(most_per_rank_);
    held_ += outline.collectives.size();
  }
}

}  // namespace warptrace
