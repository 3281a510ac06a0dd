#include "trace/state/keyframes.h"

#include <algorithm>

#include "base/text.h"
#include "trace/properties.h"
#include "trace/state/row_copier.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kFewestRowsBetween = 1'000'000;
constexpr std::uint64_t kMostRowsBetween = 6'000'000;
constexpr std::uint64_t kRowsPerKeyframeRow = 24;
// Reading a chunk at all costs as much as this many rows.
constexpr std::uint64_t kRowsPerChunk = 500;

}  // namespace

void KeyframeMaker::add(const Batch& batch) {
  rows_since_ += batch.event_count() + kRowsPerChunk;
  if (!batch.keyframe_time) last_time_ = std::max(last_time_, batch.time_span().end);
  forget_the_dead(batch);
  if (batch.last) {
    sources_.erase(batch.source);
    return;
  }
  const auto [entry, is_new] = sources_.try_emplace(batch.source);
  Source& source = entry->second;
  if (is_new) source.arrival = arrivals_++;
  source.sequence = batch.sequence;
  source.facts.add(batch);
  source.memory.add(batch);
  BatchBuilder unfinished(batch.source);
  append_unfinished(batch, unfinished);
  unfinished.take(source.unfinished);
}

void KeyframeMaker::forget_the_dead(const Batch& batch) {
  for (const Property& row : batch.properties) {
    const std::string_view key = batch.strings[row.key];
    if (!key.starts_with(property::kDeathTimeOf)) continue;
    sources_.erase(parse_number<SourceId>(key.substr(property::kDeathTimeOf.size())).value_or(0));
  }
}

bool KeyframeMaker::is_due() const {
  return rows_since_ >=
         std::clamp(kRowsPerKeyframeRow * rows_in_last_, kFewestRowsBetween, kMostRowsBetween);
}

std::vector<std::string> KeyframeMaker::make() {
  std::map<std::uint64_t, SourceId> by_arrival;
  for (const auto& [id, source] : sources_) by_arrival[source.arrival] = id;
  std::vector<std::string> chunks;
  rows_since_ = rows_in_last_ = 0;
  for (const auto& [arrival, id] : by_arrival) {
    const Source& source = sources_.at(id);
    BatchBuilder builder(id);
    source.facts.append_descriptions(builder);
    source.facts.append_events(builder);
    source.memory.append_to(builder);
    append_unfinished(source.unfinished, builder);
    Batch& keyframe = builder.rows();
    keyframe.sequence = source.sequence;
    keyframe.keyframe_time = last_time_;
    rows_in_last_ += keyframe.event_count() + keyframe.frames.size();
    chunks.push_back(encoder_.encode(keyframe));
  }
  return chunks;
}

}  // namespace warptrace
