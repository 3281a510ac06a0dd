#include "trace/state/source_facts.h"

#include <algorithm>

#include "trace/call_kind.h"
#include "trace/state/row_copier.h"

namespace warptrace {
namespace {

// Beyond these, a program makes streams, threads or graphs without end.
constexpr std::size_t kMaxDescribed = std::size_t{1} << 16;
constexpr std::size_t kMaxGraphRows = std::size_t{1} << 19;
// A host is seldom further ahead of its GPU, whose queue holds about this many launches.
constexpr std::ptrdiff_t kLatestCollectives = 1024;

void insert_sorted(std::vector<Time>& times, Time time) {
  times.insert(std::ranges::upper_bound(times, time), time);
}

void drop_older_half(auto& rows) {
  if (rows.size() > kMaxGraphRows) rows.erase(rows.begin(), rows.begin() + std::ssize(rows) / 2);
}

}  // namespace

void SourceFacts::add(const Batch& batch) {
  if (batch.describes()) add_descriptions(batch);
  add_captures(batch);
  add_collectives(batch);
  forget_old_graphs();
}

void SourceFacts::add_descriptions(const Batch& batch) {
  const RowCopier copy(batch, kept_);
  Batch& kept = kept_.rows();
  if (!batch.identities.empty()) identity_ = copy(batch.identities.back());
  for (const Property& row : batch.properties)
    properties_[batch.strings[row.key]] = batch.strings[row.value];
  for (const DeviceProperties& device : batch.devices) devices_[device.ordinal] = copy(device);
  for (const Notice& row : batch.notices) {
    const Notice notice = copy(row);
    accumulate(notices_[{notice.id, notice.message}], notice.count);
  }
  copy.append(batch.frames, kept.frames);
  for (Index index = 0; index < batch.streams.size(); ++index) {
    if (is_described(batch.streams[index]) && kept.streams.size() < kMaxDescribed)
      copy.index_for(schema::kStream, index);
  }
  for (Index index = 0; index < batch.threads.size(); ++index) {
    if (batch.threads[index].name != 0 && kept.threads.size() < kMaxDescribed)
      copy.index_for(schema::kThread, index);
  }
  if (kept.untimed.size() < kMaxGraphRows) copy.append(batch.untimed, kept.untimed);

  // What a GPU held before the program came is not the program's.
  for (const Sample& sample : batch.samples) {
    const Sample own = copy(sample);
    if (std::ranges::count(kept.samples, own.stream, &Sample::stream) == 0)
      kept.samples.push_back(own);
  }
}

// A replayed node belongs to the ranges that began within its capture, and were open at its birth.
void SourceFacts::add_captures(const Batch& batch) {
  const RowCopier copy(batch, kept_);
  Batch& kept = kept_.rows();
  std::vector<char> begins_capture;  // by string: 1 if so, 2 if not, 0 until it is asked
  begins_capture.resize(batch.strings.size());
  for (const Call& call : batch.calls) {
    char& answer = begins_capture[call.name];
    if (answer == 0)
      answer = classify_call(batch.strings[call.name]) == CallKind::kBeginCapture ? 1 : 2;
    if (answer != 1) continue;
    kept.calls.push_back(copy(call));
    insert_sorted(capture_starts_, call.start);
  }
  for (const GraphNode& node : batch.graph_nodes) {
    kept.graph_nodes.push_back(copy(node));
    if (node.copy_of == 0) insert_sorted(node_times_, node.time);
  }
  if (node_times_.empty()) return;
  for (const Range& range : batch.ranges) {
    if (range.start > node_times_.back()) continue;
    const Time first_node = *std::ranges::lower_bound(node_times_, range.start);
    const auto next_capture = std::ranges::upper_bound(capture_starts_, range.start);
    const bool holds_a_capture =
        next_capture != capture_starts_.end() && *next_capture <= first_node;
    if (first_node <= range.end && !holds_a_capture) kept.ranges.push_back(copy(range));
  }
}

// A captured call describes each replay of its node. The last ones tell where a hung rank stands.
void SourceFacts::add_collectives(const Batch& batch) {
  const RowCopier copy(batch, kept_);
  copy.append(batch.collective_calls, latest_collectives_);
  if (!batch.graph_nodes.empty() && !node_times_.empty()) {
    std::erase_if(latest_collectives_, [this](const CollectiveCall& call) {
      const auto node = std::ranges::lower_bound(node_times_, call.time);
      const auto next_capture = std::ranges::upper_bound(capture_starts_, call.time);
      const bool is_captured = node != node_times_.end() &&
                               next_capture != capture_starts_.begin() &&
                               (next_capture == capture_starts_.end() || *next_capture > *node);
      if (is_captured) kept_.rows().collective_calls.push_back(call);
      return is_captured;
    });
  }
  if (std::ssize(latest_collectives_) > 2 * kLatestCollectives)
    latest_collectives_.erase(latest_collectives_.begin(),
                              latest_collectives_.end() - kLatestCollectives);
}

void SourceFacts::forget_old_graphs() {
  Batch& kept = kept_.rows();
  drop_older_half(kept.collective_calls);
  drop_older_half(kept.graph_nodes);
  drop_older_half(kept.calls);
  drop_older_half(kept.ranges);
  drop_older_half(capture_starts_);
  drop_older_half(node_times_);
}

void SourceFacts::append_descriptions(BatchBuilder& to) const {
  const Batch& kept = kept_.rows();
  const RowCopier copy(kept, to);
  Batch& rows = to.rows();
  rows.identities.push_back(copy(identity_));
  for (const auto& [key, value] : properties_) to.add_property(key, value);
  for (const auto& [ordinal, device] : devices_) rows.devices.push_back(copy(device));
  for (const auto& [text, count] : notices_)
    rows.notices.push_back(copy(Notice{count, text.first, text.second}));
  copy.append(kept.frames, rows.frames);
  for (Index index = 0; index < kept.streams.size(); ++index)
    copy.index_for(schema::kStream, index);
  for (Index index = 0; index < kept.threads.size(); ++index)
    copy.index_for(schema::kThread, index);
}

void SourceFacts::append_events(BatchBuilder& to, Time captures_before, Time samples_before) const {
  const Batch& kept = kept_.rows();
  const RowCopier copy(kept, to);
  Batch& rows = to.rows();
  copy.append(kept.untimed, rows.untimed);
  copy.append(kept.graph_nodes, rows.graph_nodes);
  const auto append_earlier = [&](const auto& all, auto& earlier, Time time) {
    for (const auto& row : all) {
      if (end_of(row) < time) earlier.push_back(copy(row));
    }
  };
  append_earlier(kept.calls, rows.calls, captures_before);
  append_earlier(kept.ranges, rows.ranges, captures_before);
  append_earlier(kept.collective_calls, rows.collective_calls, captures_before);
  append_earlier(latest_collectives_, rows.collective_calls, captures_before);
  append_earlier(kept.samples, rows.samples, samples_before);
}

}  // namespace warptrace
