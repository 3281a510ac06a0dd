#include "trace/indexed/indexed_recording.h"

#include <algorithm>

namespace warptrace {

IndexedRecording::IndexedRecording(File file, std::uint64_t start)
    : index_(std::move(file), start) {
  std::vector<Identity> identities;
  for (ChunkIndex::Source& source : index_.sources())
    identities.push_back(sources_.emplace_back(index_, source).identity());
  const ClockAlignment alignment = align_clocks(identities);
  for (const Time shift : alignment.shifts) origins_.push_back(shifted(alignment.origin, -shift));
  measure_chunks();
  if (const auto from = sources_.empty() ? std::nullopt : sources_.front().traced_from())
    extent_.start = std::max(extent_.start, shifted(*from, -origins_.front()));
}

// A payload's size says little about its rows, so some chunks are decoded to see.
void IndexedRecording::measure_chunks() {
  constexpr std::uint64_t kChunksDecoded = 12;
  std::vector<ChunkIndex::Entry*> entries;
  std::uint64_t total = 0;
  auto origin = origins_.begin();
  for (ChunkIndex::Source& source : index_.sources()) {
    for (ChunkIndex::Entry& entry : source.entries) {
      if (entry.has(ChunkHeader::kKeyframe) || entry.time.start > entry.time.end) continue;
      const Interval time{shifted(entry.time.start, -*origin), shifted(entry.time.end, -*origin)};
      extent_ = hull(extent_, time);
      filling_.push_back({time.end, entry.payload_size});
      entries.push_back(&entry);
      total += entry.payload_size;
    }
    ++origin;
  }
  std::ranges::sort(filling_, {}, &Filling::time);
  for (std::size_t at = 1; at < filling_.size(); ++at)
    filling_[at].payload += filling_[at - 1].payload;

  Batch batch;
  double ratios = 0;
  std::uint64_t decoded = 0;
  std::uint64_t passed = 0;
  for (ChunkIndex::Entry* entry : entries) {
    passed += entry->payload_size;
    if (2 * passed * kChunksDecoded <= (2 * decoded + 1) * total || !index_.decode(*entry, batch))
      continue;
    ratios += static_cast<double>(batch.bytes()) / std::max(entry->payload_size, 1U);
    ++decoded;
  }
  if (decoded > 0) bytes_per_payload_ = std::max(ratios / static_cast<double>(decoded), 1.0);
}

std::uint64_t IndexedRecording::payload_before(Time time) const {
  const auto end = std::ranges::lower_bound(filling_, time, {}, &Filling::time);
  return end == filling_.begin() ? 0 : (end - 1)->payload;
}

std::uint64_t IndexedRecording::bytes_in(Interval window) const {
  const std::uint64_t before = payload_before(window.start);
  return static_cast<std::uint64_t>(
      static_cast<double>(std::max(payload_before(window.end), before) - before) *
      bytes_per_payload_);
}

Time IndexedRecording::start_of_last(std::uint64_t bytes) const {
  const std::uint64_t all = bytes_in(kAllTime);
  return all <= bytes ? -kForever : std::min(end_after(-kForever, all - bytes), extent_.end);
}

// Between two chunks' ends, the events are taken to be spread evenly.
Time IndexedRecording::end_after(Time start, std::uint64_t bytes) const {
  const auto first = std::ranges::upper_bound(filling_, start, {}, &Filling::time);
  double left = static_cast<double>(bytes) / bytes_per_payload_;
  for (auto next = first; next != filling_.end(); ++next) {
    const Filling before =
        next == filling_.begin() ? Filling{std::min(extent_.start, next->time)} : *(next - 1);
    const Time from = std::max(before.time, start);
    const auto length = static_cast<double>(next->time - from);
    const double payload =
        static_cast<double>(next->payload - before.payload) *
        (from > before.time ? length / static_cast<double>(next->time - before.time) : 1);
    if (payload > left)
      return std::max(from + static_cast<Time>(length * left / payload), start + 1);
    left -= payload;
  }
  return kForever;
}

Time IndexedRecording::origin_for(SourceId source) const {
  const auto found = std::ranges::find(index_.sources(), source, &ChunkIndex::Source::id);
  return origins_[static_cast<std::size_t>(found - index_.sources().begin())];
}

void IndexedRecording::read(Interval window, BatchSink& sink, Ending ending) {
  // A launch may have waited in a blocked stream for hours.
  constexpr std::uint64_t kLeastLeadIn = 4 << 20;
  Time first_launch = window.start;
  for (std::size_t at = 0; at < sources_.size(); ++at) {
    sources_[at].add_window(shifted(window, origins_[at]), sink);
    if (window.start != -kForever)
      first_launch = std::min(first_launch, shifted(sources_[at].first_launch(), -origins_[at]));
  }
  const bool is_brief =
      bytes_in({first_launch, window.start}) > bytes_in(window) / 8 + kLeastLeadIn;
  for (std::size_t at = 0; at < sources_.size(); ++at) {
    if (first_launch < window.start)
      sources_[at].add_lead_in(shifted(first_launch, origins_[at]), is_brief, sink);
    sources_[at].add_event_records(sink);
    if (ending == Ending::kExplained) sources_[at].add_final_failure(sink);
    sources_[at].finish(sink);
  }
  Damage& damage = sink.damage();
  damage.cut |= index_.damage().cut;
  damage.damaged_chunks += index_.damage().damaged_chunks;
  damage.missing_chunks += index_.damage().missing_chunks;
}

}  // namespace warptrace
