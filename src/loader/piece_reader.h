#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "analysis/pieces/piece.h"
#include "analysis/report.h"
#include "formats/input.h"
#include "loader/memory_limit.h"
#include "trace/indexed/indexed_recording.h"

namespace warptrace {

// Reads a .wtr file of any size within a memory limit. Times count from its origin. All that it
// reads has the same indices for processes, devices, streams, threads and frames.
class PieceReader {
 public:
  using Visit = std::function<void(const Piece&)>;

  // A walk through a selection's pieces, for those who take one at a time.
  class Cursor {
   public:
    // The reader must outlive it.
    Cursor(PieceReader& reader, const Selection& selection);

    // Nothing after the last. It throws what for_each_piece() does.
    std::optional<Piece> next();
    double share_done() const;

   private:
    PieceReader& reader_;
    Interval selected_;
    Time start_;
    std::uint64_t piece_bytes_;
    PieceCutter cutter_;
    bool has_ended_ = false;
  };

  // `start` is 0, or a RecordingFile's offset.
  PieceReader(const std::string& path, MemoryLimit limit, std::uint64_t start = 0);

  IndexedRecording& recording() { return recording_; }

  // Nothing if it does not fit.
  std::optional<Trace> read(Interval window);

  // A window around the one that is wanted, of which the events take at most about `bytes`.
  // Nothing if the one that is wanted has more.
  std::optional<Interval> window_around(Interval wanted, std::uint64_t bytes) const;

  // In order. Throws UnknownRange, or OverMemoryLimit if even a short piece does not fit.
  void for_each_piece(const Selection& selection, const Progress& progress, const Visit& visit);
  // `visit` gets each piece too, after the report's part of the work on it.
  ReportDraft draft(const Selection& selection, Depth depth, const Progress& progress,
                    const Visit& visit = {});
  Report report(const Selection& selection, Depth depth, const Progress& progress,
                const Visit& visit = {}) {
    return conclude(draft(selection, depth, progress, visit));
  }

 private:
  std::optional<Trace> try_read(Interval window, IndexedRecording::Ending ending);
  Trace read_next(Time start, Time end, std::uint64_t& bytes);

  std::string path_;
  MemoryLimit limit_;
  IndexedRecording recording_;
  Trace earlier_;  // without events
};

}  // namespace warptrace
