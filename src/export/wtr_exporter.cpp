#include "export/wtr_exporter.h"

#include <algorithm>

#include "trace/inherited_damage.h"
#include "trace/properties.h"

namespace warptrace {

void WtrExporter::add(Batch& batch) {
  Progress& source = sources_[batch.source];
  // Every reader would ignore it.
  if (batch.sequence < source.next_sequence || (batch.keyframe_time && batch.sequence > 0)) return;
  damage_.missing_chunks += batch.sequence - source.next_sequence;
  source = {.next_sequence = batch.sequence + 1, .has_ended = batch.last};
  accumulate(damage_.unknown_records, batch.unknown_records);
  take_inherited_damage(batch, damage_);
  has_snapshot_ |= std::ranges::any_of(batch.properties, [&](const Property& row) {
    return batch.strings[row.key] == property::kSnapshot;
  });
  if (newest_) out_.write(encoder_.encode(*newest_));
  if (keyframes_.is_due()) {
    for (const std::string& chunk : keyframes_.make()) out_.write(chunk);
  }
  keyframes_.add(batch);
  newest_ = batch;
}

void WtrExporter::finish() {
  if (!newest_) return;  // a file without chunks reads as cut
  pass_on_damage(damage_, *newest_);
  out_.write(encoder_.encode(*newest_));
}

bool WtrExporter::is_whole() const {
  return !damage_.cut && damage_.damaged_chunks == 0 && damage_.missing_chunks == 0 &&
         damage_.unknown_records == 0 &&
         (has_snapshot_ || std::ranges::all_of(sources_, [](const auto& source) {
            return source.second.has_ended;
          }));
}

}  // namespace warptrace
