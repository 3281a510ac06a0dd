#include "export/window_exporter.h"

#include "base/text.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

class WindowMarker : public BatchSink {
 public:
  WindowMarker(const IndexedRecording& recording, Interval window, BatchSink& sink)
      : recording_(recording), window_(window), sink_(sink) {}

  void add(Batch& batch) override {
    if (batch.sequence == 0) {
      const Interval own = shifted(window_, recording_.origin_for(batch.source));
      narrow(batch, property::kTracedFrom,
             std::max(own.start, batch.keyframe_time.value_or(-kForever)), -1);
      narrow(batch, property::kTracedTo, own.end, 1);
      if (own.end != kForever) batch.add_property(property::kExcerpt, property::kUnbrokenExcerpt);
    }
    sink_.add(batch);
  }
  Damage& damage() override { return sink_.damage(); }

 private:
  // `outwards` is the direction in which a bound that the recording has already would be the wider.
  static void narrow(Batch& batch, std::string_view key, Time bound, Time outwards) {
    for (const Property& row : batch.properties) {
      const auto known = batch.strings[row.key] == key
                             ? parse_number<Time>(batch.strings[row.value])
                             : std::nullopt;
      if (known && (outwards > 0 ? *known < bound : *known > bound)) return;
    }
    if (bound != outwards * kForever) batch.add_property(key, concat(bound));
  }

  const IndexedRecording& recording_;
  Interval window_;
  BatchSink& sink_;
};

}  // namespace

void copy_window(IndexedRecording& recording, Interval window, BatchSink& sink) {
  WindowMarker marker(recording, window, sink);
  recording.read(window, marker);
}

}  // namespace warptrace
