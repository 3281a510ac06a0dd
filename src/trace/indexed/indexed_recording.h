#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "trace/clock_alignment.h"
#include "trace/indexed/source_reader.h"

namespace warptrace {

// A .wtr file of any size, of which windows are read. A window costs what it holds, and the chunks
// since the keyframe before it; in a file without keyframes, also those with allocations before it.
//
//   IndexedRecording recording(File(path, File::Mode::kRead));
//   TraceBuilder builder;
//   recording.read(window, builder);
//   const Trace trace = std::move(builder).finish(window);
//
// Times count from the trace's origin.
class IndexedRecording {
 public:
  // `start` is 0, or a RecordingFile's offset. Throws Error.
  explicit IndexedRecording(File file, std::uint64_t start = 0);
  IndexedRecording(const IndexedRecording&) = delete;
  IndexedRecording& operator=(const IndexedRecording&) = delete;
  ~IndexedRecording() = default;

  // Of its events, from where it holds them all.
  Interval extent() const { return extent_; }
  // About what the events of a window take in a Trace.
  std::uint64_t bytes_in(Interval window) const;
  // Where a window to the end must start, to take about this much. -kForever if all takes less.
  Time start_of_last(std::uint64_t bytes) const;
  // Where a window from `start` must end, to take about this much.
  Time end_after(Time start, std::uint64_t bytes) const;

  // The window's events, and all that explains them: descriptions, the launches and graph captures
  // behind its work, and the memory that is held as it starts.
  enum class Ending { kLeftOut, kExplained };  // whether a later failure of an allocation comes too
  void read(Interval window, BatchSink& sink, Ending ending = Ending::kLeftOut);

  // What to add to a time so that it is on the clock of the source.
  Time origin_for(SourceId source) const;

 private:
  // The payloads of all chunks that end by then.
  struct Filling {
    Time time = 0;
    std::uint64_t payload = 0;
  };

  void measure_chunks();
  std::uint64_t payload_before(Time time) const;

  ChunkIndex index_;
  std::deque<SourceReader> sources_;
  std::vector<Time> origins_;  // on each source's clock
  Interval extent_ = kNoTime;
  std::vector<Filling> filling_;
  double bytes_per_payload_ = 1;
};

}  // namespace warptrace
