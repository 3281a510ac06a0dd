#include "trace/indexed/source_reader.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "trace/clock_alignment.h"
#include "trace/state/row_copier.h"

namespace warptrace {
namespace {

// A moment's memory is explained by the samples around it.
constexpr Time kSampleMargin = 6 * kSecond;
constexpr std::uint32_t kLastingFlags = ChunkHeader::kDescribes | ChunkHeader::kHasTensors;

// Ids wrap around in a long run.
bool is_older(std::uint32_t id, std::uint32_t other) {
  return static_cast<std::int32_t>(id - other) < 0;
}

Interval with_sample_margin(Interval window) {
  return {shifted(window, -kSampleMargin).start, shifted(window, kSampleMargin).end};
}

// SourceFacts has these for the whole run.
void drop_facts(Batch& batch) {
  for_each_description_table([](auto /*table*/, auto& rows) { rows.clear(); }, batch);
  for_each_state_table([](auto /*table*/, auto& rows) { rows.clear(); }, batch);
  batch.untimed.clear();
  batch.graph_nodes.clear();
  batch.last = false;
}

// A server's ranges each have a name of their own, which would outweigh the rows that are kept.
void clear_unused_strings(Batch& batch) {
  constexpr std::size_t kFewStrings = 256;
  if (batch.strings.size() < kFewStrings) return;
  std::vector<bool> is_used(batch.strings.size());
  for_each_table(
      [&]<class Row>(auto /*table*/, const std::vector<Row>& rows) {
        for_each_column<Row>([&](ColumnId /*id*/, auto member, auto content) {
          if constexpr (content() == Holds::kString) {
            for (const Row& row : rows) is_used[row.*member] = true;
          }
        });
      },
      batch);
  for (std::size_t id = 0; id < is_used.size(); ++id) {
    if (!is_used[id]) batch.strings[id].clear();
  }
}

void keep_rows(Batch& batch, const auto& is_kept) {
  drop_facts(batch);
  for_each_event_table(
      [&]<class Table>(Table /*table*/, auto& rows) {
        if constexpr (Table::kOrder != RowOrder::kUntimed)
          std::erase_if(rows, [&](const auto& row) { return !is_kept(row); });
      },
      batch);
  if (batch.calls.empty() && batch.waits.empty()) batch.event_records.clear();
  clear_unused_strings(batch);
}

Interval correlations_of(const auto& rows) {
  Interval ids = kNoTime;
  for (const auto& row : rows) {
    if (row.correlation != 0) ids = hull(ids, {row.correlation, row.correlation});
  }
  return ids;
}

template <class Row, class... Rows>
constexpr bool kIsOneOf = (std::is_same_v<Row, Rows> || ...);

template <class Row>
constexpr bool kIsSample = kIsOneOf<Row, Sample, ProcessSample>;

}  // namespace

SourceReader::SourceReader(ChunkIndex& index, ChunkIndex::Source& source)
    : index_(index), source_(source) {
  learn_facts();
  for (const Entry& entry : source_.entries) {
    if (!entry.has(ChunkHeader::kKeyframe) && entry.time.end < kForever)
      last_time_ = std::max(last_time_, entry.time.end);
  }
}

void SourceReader::learn_facts() {
  std::vector<Entry>& entries = source_.entries;
  std::size_t next = entries.size();
  while (next > 0 && !(entries[next - 1].has(ChunkHeader::kKeyframe) &&
                       index_.decode(entries[next - 1], batch_)))
    --next;
  if (next > 0) facts_.add(batch_);
  // The calls and ranges of a capture may lie in chunks that are not marked.
  Interval captures = kNoTime;
  for (Entry& entry : std::span(entries).subspan(next)) {
    const bool is_wanted =
        entry.has(ChunkHeader::kDescribes) || entry.meets(captures) ||
        (&entry != &entries.back() && (&entry + 1)->has(ChunkHeader::kDescribes));
    if (!is_wanted || entry.has(ChunkHeader::kKeyframe) || !index_.decode(entry, batch_)) continue;
    facts_.add(batch_);
    // Before format 1.7, a header's times left out allocations and samples.
    entry.time = overlap(batch_.time_span(), kAllTime);
    for (const GraphNode& node : batch_.graph_nodes)
      captures = hull(captures, {node.time, node.time});
  }
}

std::optional<Time> SourceReader::traced_from() const {
  const Entry& first = source_.entries.front();
  return first.has(ChunkHeader::kKeyframe) ? std::optional(first.time.end) : std::nullopt;
}

// All that the chunks before it hold is earlier.
std::size_t SourceReader::first_entry_after(Time time) const {
  const auto found = std::ranges::find_if(source_.entries, [time](const Entry& entry) {
    return !entry.has(ChunkHeader::kKeyframe) && entry.time.end >= time;
  });
  return static_cast<std::size_t>(found - source_.entries.begin());
}

// Windows mostly follow each other, so it goes on from where it was unless a keyframe is nearer.
const LiveMemory& SourceReader::memory_before(std::size_t end) {
  if (end < memory_end_) {
    memory_ = {};
    memory_end_ = 0;
  }
  for (std::size_t at = end; at > memory_end_; --at) {
    Entry& entry = source_.entries[at - 1];
    if (!entry.has(ChunkHeader::kKeyframe) || !index_.decode(entry, batch_)) continue;
    memory_ = {};
    memory_.add(batch_);
    memory_end_ = at;
  }
  for (; memory_end_ < end; ++memory_end_) {
    Entry& entry = source_.entries[memory_end_];
    if (entry.has(kLastingFlags) && !entry.has(ChunkHeader::kKeyframe) &&
        index_.decode(entry, batch_))
      memory_.add(batch_);
  }
  return memory_;
}

void SourceReader::fold_memory(LiveMemory& memory, std::size_t first, Time time) {
  for (Entry& entry : std::span(source_.entries).subspan(first)) {
    if (entry.has(kLastingFlags) && !entry.has(ChunkHeader::kKeyframe) && entry.time.start < time &&
        index_.decode(entry, batch_))
      memory.add(batch_, time);
  }
}

void SourceReader::send(Batch& batch, BatchSink& sink) {
  batch.source = source_.id;
  batch.sequence = next_sequence_++;
  call_ids_ = hull(call_ids_, correlations_of(batch.calls));
  sink.add(batch);
}

void SourceReader::add_window(Interval window, BatchSink& sink) {
  window_ = window;
  lead_in_start_ = window.start;
  next_sequence_ = 0;
  oldest_call_.reset();
  early_operations_.clear();
  early_launches_.clear();
  call_ids_ = kNoTime;

  BatchBuilder opening(source_.id);
  facts_.append_descriptions(opening);
  opening.rows().keyframe_time = traced_from();
  send(opening.rows(), sink);

  const std::size_t first = first_entry_after(window.start);
  LiveMemory memory = memory_before(first);
  const Interval sampled = with_sample_margin(window);
  const bool has_samples = facts_.has_samples();
  for (std::size_t at = 0; at < source_.entries.size(); ++at) {
    Entry& entry = source_.entries[at];
    const bool has_earlier_memory =
        at >= first && entry.time.start < window.start && entry.has(kLastingFlags);
    if (entry.has(ChunkHeader::kKeyframe) ||
        !(has_earlier_memory || entry.meets(has_samples ? sampled : window)) ||
        !index_.decode(entry, batch_))
      continue;
    if (has_earlier_memory) memory.add(batch_, window.start);
    keep_rows(batch_, [&]<class Row>(const Row& row) {
      const Interval own = kIsSample<Row> ? sampled : window;
      return start_of(row) < own.end && std::max(start_of(row), end_of(row)) >= own.start;
    });
    note_launches();
    send(batch_, sink);
  }
  BatchBuilder held(source_.id);
  memory.append_to(held);
  send(held.rows(), sink);
}

void SourceReader::note_launches() {
  for (const Call& call : batch_.calls) {
    // A long call, such as a wait, may be older than launches that ended before the window.
    if (call.correlation != 0 && call.start >= window_.start &&
        (!oldest_call_ || is_older(call.correlation, *oldest_call_)))
      oldest_call_ = call.correlation;
  }
  for (const Operation& operation : batch_.operations) {
    const std::uint32_t id = operation.correlation;
    if (id != 0 && (!oldest_call_ || is_older(id, *oldest_call_)) &&
        (early_operations_.empty() || early_operations_.back() != id))
      early_operations_.push_back(id);
  }
}

Time SourceReader::first_launch() {
  constexpr int kMaxWithoutCalls = 16;  // then the recording has none
  std::vector<std::uint32_t>& wanted = early_operations_;
  std::erase_if(wanted,
                [this](std::uint32_t id) { return oldest_call_ && !is_older(id, *oldest_call_); });
  if (wanted.empty() || window_.start == -kForever) return window_.start;
  const std::uint32_t oldest = *std::ranges::min_element(wanted, is_older);
  std::ranges::sort(wanted);

  std::vector<Entry*> earlier;
  for (Entry& entry : source_.entries) {
    if (!entry.has(ChunkHeader::kKeyframe) && entry.meets({-kForever, window_.start}))
      earlier.push_back(&entry);
  }
  std::ranges::sort(earlier, std::greater{}, [](const Entry* entry) { return entry->time.end; });
  Time passed = -kForever;  // ids rise with time, so no launch that is wanted began before this
  int without_calls = 0;
  for (Entry* entry : earlier) {
    if (entry->time.end < passed || without_calls > kMaxWithoutCalls) break;
    if (!index_.decode(*entry, batch_)) continue;
    for (const Call& call : batch_.calls) {
      if (call.correlation == 0) continue;
      if (std::ranges::binary_search(wanted, call.correlation))
        early_launches_.push_back(call.start);
      if (!is_older(oldest, call.correlation)) passed = std::max(passed, call.start);
    }
    if (entry->time.end <= window_.start)
      without_calls = batch_.calls.empty() ? without_calls + 1 : 0;
  }
  std::ranges::sort(early_launches_);
  return early_launches_.empty() ? window_.start : std::min(early_launches_.front(), window_.start);
}

void SourceReader::add_lead_in(Time time, bool is_brief, BatchSink& sink) {
  if (time >= window_.start) return;
  lead_in_start_ = time;
  const auto holds_a_launch = [this](Interval span) {
    const auto launch = std::ranges::lower_bound(early_launches_, span.start);
    return launch != early_launches_.end() && *launch <= span.end;
  };
  for (Entry& entry : source_.entries) {
    if (entry.has(ChunkHeader::kKeyframe) || !entry.meets({time, window_.start}) ||
        (is_brief && !holds_a_launch(entry.time)) || !index_.decode(entry, batch_))
      continue;
    const bool was_in_window = entry.meets(window_);
    keep_rows(batch_, [&]<class Row>(const Row& row) {
      if constexpr (kIsOneOf<Row, Call, Range, Wait, Overhead, StackSample>) {
        return row.end >= time && row.end < window_.start && row.start <= row.end &&
               (!is_brief || holds_a_launch({row.start, row.end}));
      } else {
        return false;
      }
    });
    if (was_in_window || is_brief) batch_.event_records.clear();
    send(batch_, sink);
  }
}

void SourceReader::add_event_records(BatchSink& sink) {
  const auto is_wanted = [this](Interval ids) {
    return ids.start <= call_ids_.end && ids.end >= call_ids_.start;
  };
  for (Entry& entry : source_.entries) {
    if (entry.has(ChunkHeader::kKeyframe) || entry.time.start <= entry.time.end) continue;
    const auto [known, is_new] = recorded_ids_.try_emplace(&entry, kNoTime);
    if (!(is_new || is_wanted(known->second)) || !index_.decode(entry, batch_)) continue;
    known->second = correlations_of(batch_.event_records);
    std::vector<EventRecord> records = std::exchange(batch_.event_records, {});
    std::erase_if(records, [&](const EventRecord& row) {
      return !is_wanted({row.correlation, row.correlation});
    });
    if (records.empty()) continue;
    keep_rows(batch_, [](const auto& /*row*/) { return false; });
    batch_.event_records = std::move(records);
    send(batch_, sink);
  }
}

void SourceReader::add_final_failure(BatchSink& sink) {
  constexpr std::size_t kMaxCallsAfter = 100'000;  // as a program tears down
  if (window_.end == kForever) return;
  std::optional<Time> failure;
  std::size_t calls = 0;
  for (Entry& entry : std::views::reverse(source_.entries)) {
    if (entry.has(ChunkHeader::kKeyframe) || entry.time.start > entry.time.end) continue;
    if (failure || calls > kMaxCallsAfter || entry.time.end < window_.end) break;
    if (!index_.decode(entry, batch_)) continue;
    calls += batch_.calls.size() + batch_.operations.size() + 100;
    for (const FailedAllocation& row : batch_.failed_allocations)
      failure = std::max(failure.value_or(row.time), row.time);
  }
  if (!failure || *failure < window_.end) return;

  const auto memory_at = [this](Time time) {
    const std::size_t first = first_entry_after(time);
    LiveMemory memory = memory_before(first);
    fold_memory(memory, first, time);
    return memory;
  };
  const Time from = std::max(window_.end, shifted(*failure, -kMillisecond));
  const LiveMemory at_window_end = memory_at(window_.end);
  BatchBuilder changes(source_.id);
  memory_at(from).append_changes_since(at_window_end, window_.end, changes);
  send(changes.rows(), sink);
  for (Entry& entry : source_.entries) {
    if (entry.has(ChunkHeader::kKeyframe) || entry.time.end < from || !index_.decode(entry, batch_))
      continue;
    keep_rows(batch_,
              [&]<class Row>(const Row& row) { return !kIsSample<Row> && start_of(row) >= from; });
    send(batch_, sink);
  }
}

void SourceReader::finish(BatchSink& sink) {
  BatchBuilder closing(source_.id);
  facts_.append_events(closing, lead_in_start_, with_sample_margin(window_).start);
  if (index_.decode(source_.entries.back(), batch_)) {
    append_unfinished(batch_, closing);
    closing.rows().last = batch_.last;
  }
  sink.note_skipped(source_.id, last_time_);
  send(closing.rows(), sink);
}

}  // namespace warptrace
