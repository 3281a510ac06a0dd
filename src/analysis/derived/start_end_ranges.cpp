#include "analysis/derived/start_end_ranges.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/derived/open_ranges.h"
#include "analysis/derived/unnested_ranges.h"

namespace warptrace {
namespace {

using NameSpan = StartEndRanges::NameSpan;

auto span_key(const NameSpan& span) { return std::tuple(span.name, span.thread, span.first); }

void sort_and_join(std::vector<NameSpan>& spans) {
  std::ranges::sort(spans, {}, span_key);
  std::size_t count = 0;
  for (const NameSpan span : spans) {
    NameSpan& last = spans[count == 0 ? 0 : count - 1];
    if (count > 0 && last.name == span.name && last.thread == span.thread &&
        span.first <= last.end) {
      last.end = std::max(last.end, span.end);
    } else {
      spans[count++] = span;
    }
  }
  spans.resize(count);
  spans.shrink_to_fit();
}

bool has_span_at(std::span<const NameSpan> spans, StringId name, Index thread,
                 StartEndRanges::Period period) {
  const auto after =
      std::ranges::upper_bound(spans, std::tuple(name, thread, period), {}, span_key);
  if (after == spans.begin()) return false;
  const NameSpan& span = *(after - 1);
  return span.name == name && span.thread == thread && period < span.end;
}

}  // namespace

// Makes the entries. Among kMaxRepeatedRanges or more, a new range takes the place of the last one
// of its name for as long as it is open, so a list is hardly longer than its names are many.
class StartEndRanges::Sweep {
 public:
  explicit Sweep(StartEndRanges& out)
      : out_(out), last_of_name_(out.trace_.strings.size(), kNone) {}

  // By process, and then outer ones first.
  void open(Index index) {
    const Range& range = out_.trace_.ranges[index];
    const Period now = out_.moment_of(range.thread, range.start).period;
    close_until(now);
    const Index last = last_of_name_[range.name];
    if (listed_ >= kMaxRepeatedRanges && last != kNone && out_.entries_[last].end > now) {
      Entry& covered = out_.entries_[last];
      covered_by_.emplace(index, covered);
      covered.end = now;
      --listed_;
    }
    list({now, out_.moment_of(range.thread, range.end).period, index});
  }

  void close_until(Period now) {
    while (!ends_.empty() && ends_.top().first <= now) {
      const auto [end, entry] = ends_.top();
      ends_.pop();
      if (out_.entries_[entry].end != end) continue;  // covered since
      --listed_;
      uncover(out_.entries_[entry].range, end);
    }
  }

 private:
  void list(Entry entry) {
    const auto position = static_cast<Index>(out_.entries_.size());
    out_.entries_.push_back(entry);
    last_of_name_[out_.trace_.ranges[entry.range].name] = position;
    ends_.emplace(entry.end, position);
    ++listed_;
  }

  void uncover(Index range, Period now) {
    while (const auto node = covered_by_.extract(range)) {
      const Entry covered = node.mapped();
      if (covered.end > now) return list({now, covered.end, covered.range});
      range = covered.range;
    }
  }

  using End = std::pair<Period, Index>;  // with its entry

  StartEndRanges& out_;
  std::vector<Index> last_of_name_;
  std::unordered_map<Index, Entry> covered_by_;  // by the range that took its place
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  std::size_t listed_ = 0;
};

StartEndRanges::StartEndRanges(const Trace& trace) : trace_(trace) {
  const std::vector<bool> is_unnested = find_unnested_ranges(trace);
  std::vector<Index> ranges;
  for (Index index = 0; index < trace.ranges.size(); ++index) {
    if (is_unnested[index] && duration(trace.ranges[index]) > 0) ranges.push_back(index);
  }
  if (ranges.empty()) return;
  std::ranges::sort(ranges, {}, [&trace](Index index) {
    return std::pair(trace.process_of(trace.ranges[index]), outer_first_key(trace, index));
  });
  find_boundaries(ranges);

  entries_.reserve(ranges.size());
  Sweep sweep(*this);
  for (const Index range : ranges) sweep.open(range);
  sweep.close_until(kNone);
  ends_ = MaxTree(entries_.size());
  for (Index entry = 0; entry < entries_.size(); ++entry) ends_.set(entry, entries_[entry].end);
  find_name_spans();
}

// `ranges` are in order of their process.
void StartEndRanges::find_boundaries(std::span<const Index> ranges) {
  boundaries_.reserve(2 * ranges.size());
  auto next = ranges.begin();
  for (Index process = 0; process < trace_.processes.size(); ++process) {
    const auto first = static_cast<Index>(boundaries_.size());
    first_boundary_.push_back(first);
    for (; next != ranges.end() && trace_.process_of(trace_.ranges[*next]) == process; ++next) {
      boundaries_.push_back(trace_.ranges[*next].start);
      boundaries_.push_back(trace_.ranges[*next].end);
    }
    std::sort(boundaries_.begin() + first, boundaries_.end());
  }
  first_boundary_.push_back(static_cast<Index>(boundaries_.size()));
}

void StartEndRanges::find_name_spans() {
  std::vector<Index> first_thread(trace_.strings.size(), kNone);
  is_shared_.resize(trace_.strings.size());
  for (const Entry& entry : entries_) {
    const Range& range = trace_.ranges[entry.range];
    if (first_thread[range.name] == kNone) first_thread[range.name] = range.thread;
    if (first_thread[range.name] != range.thread) is_shared_[range.name] = true;
  }
  name_spans_.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const Range& range = trace_.ranges[entry.range];
    name_spans_.push_back({range.name, kNone, entry.first, entry.end});
    if (is_shared_[range.name])
      own_spans_.push_back({range.name, range.thread, entry.first, entry.end});
  }
  sort_and_join(name_spans_);
  sort_and_join(own_spans_);
}

StartEndRanges::Moment StartEndRanges::moment_of(Index thread, Time time) const {
  if (boundaries_.empty()) return {};
  const Index process = trace_.threads[thread].process;
  const auto first = boundaries_.begin() + first_boundary_[process];
  const auto after =
      std::upper_bound(first, boundaries_.begin() + first_boundary_[process + 1], time);
  if (after == first) return {};
  return {static_cast<Period>(after - boundaries_.begin()), thread};
}

bool StartEndRanges::is_open(StringId name, Period period) const {
  return has_span_at(name_spans_, name, kNone, period);
}

Index StartEndRanges::entries_begun_by(Period period) const {
  return static_cast<Index>(std::ranges::upper_bound(entries_, period, {}, &Entry::first) -
                            entries_.begin());
}

// The last one before `entry` that applies, or kNone.
Index StartEndRanges::next_outer(const MaxTree& ends, Index entry, Moment moment) const {
  while ((entry = ends.last_above(entry, moment.period)) != kNone) {
    const Range& range = trace_.ranges[entries_[entry].range];
    if (range.thread == moment.thread || !is_shared_[range.name] ||
        !has_span_at(own_spans_, range.name, moment.thread, moment.period))
      break;
  }
  return entry;
}

void StartEndRanges::add_open(Index thread, Time now, Time since,
                              std::vector<Index>& ranges) const {
  const Period period = moment_of(thread, now).period;
  std::vector<Index> open;
  std::vector<StringId> own_names;  // an own range from before `since` hides nothing
  for (Index entry = ends_.last_above(entries_begun_by(period), period);
       entry != kNone && boundaries_[entries_[entry].first - 1] >= since;
       entry = ends_.last_above(entry, period)) {
    const Range& range = trace_.ranges[entries_[entry].range];
    if (range.start < since) continue;
    open.push_back(entries_[entry].range);
    if (range.thread == thread) own_names.push_back(range.name);
  }
  if (open.empty()) return;
  std::ranges::sort(own_names);
  for (const Index index : open) {
    const Range& range = trace_.ranges[index];
    if (range.thread == thread || !std::ranges::binary_search(own_names, range.name))
      ranges.push_back(index);
  }
  std::ranges::sort(ranges, {}, [this](Index index) { return outer_first_key(trace_, index); });
}

void StartEndRanges::mark(std::span<const Moment> moments, std::vector<bool>& by_range) const {
  MaxTree unmarked = ends_;
  for (const Moment moment : moments) {
    Index entry = entries_begun_by(moment.period);
    while ((entry = next_outer(unmarked, entry, moment)) != kNone) {
      by_range[entries_[entry].range] = true;
      unmarked.set(entry, 0);
    }
  }
}

}  // namespace warptrace
