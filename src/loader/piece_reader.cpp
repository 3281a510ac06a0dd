#include "loader/piece_reader.h"

#include <algorithm>

#include "analysis/pieces/piece_merger.h"
#include "base/text.h"

namespace warptrace {
namespace {

// Larger ones are no faster.
constexpr std::uint64_t kLargestPiece = 512 << 20;

IndexedRecording open_indexed(const std::string& path, std::uint64_t start) try {
  return IndexedRecording(File(path, File::Mode::kRead), start);
} catch (const FileError&) {
  throw;
} catch (const Error& error) {
  throw Error(concat("cannot read ", path, ": ", error.what()), error.fix());
}

}  // namespace

PieceReader::PieceReader(const std::string& path, MemoryLimit limit, std::uint64_t start)
    : path_(path), limit_(std::move(limit)), recording_(open_indexed(path, start)) {
  limit_.advice =
      "Even a short piece of it does, or its table of names. Select a part with --from and --to, "
      "or set "
      "WARPTRACE_MEMORY_MIB to a higher limit.";
}

std::optional<Trace> PieceReader::try_read(Interval window, IndexedRecording::Ending ending) try {
  BoundedBuilder builder(limit_.for_events(), earlier_);
  recording_.read(window, builder, ending);
  Trace trace = std::move(builder).finish(window);
  earlier_ = without_events(trace);
  return trace;
} catch (const BoundedBuilder::Full&) {
  return std::nullopt;
}

std::optional<Trace> PieceReader::read(Interval window) {
  if (recording_.bytes_in(window) > limit_.for_events()) return std::nullopt;
  return try_read(window, IndexedRecording::Ending::kExplained);
}

std::optional<Interval> PieceReader::window_around(Interval wanted, std::uint64_t bytes) const {
  bytes = std::min(bytes, limit_.for_events() / 2);
  const auto fits = [&](Interval window) {
    return recording_.end_after(window.start, bytes) >= window.end;
  };
  if (!fits(wanted)) return std::nullopt;
  const Interval all = recording_.extent();
  for (Time margin = duration(all); margin > 0; margin /= 2) {
    const Interval wider = overlap({shifted(wanted.start, -margin), shifted(wanted.end, margin)},
                                   {all.start, all.end + 1});
    if (fits(wider)) return hull(wider, wanted);
  }
  return wanted;
}

// What is left is divided evenly, so that the last piece has enough to judge the run's end by.
Trace PieceReader::read_next(Time start, Time end, std::uint64_t& bytes) {
  for (const std::uint64_t least = std::min(limit_.for_events(), kLargestPiece) / 64; bytes > least;
       bytes /= 2) {
    const std::uint64_t left = recording_.bytes_in({start, end});
    const std::uint64_t pieces = left / bytes + 1;
    const Time own_end =
        pieces == 1 ? end
                    : std::min(end, recording_.end_after(std::max(start, recording_.extent().start),
                                                         left / pieces));
    using enum IndexedRecording::Ending;
    if (std::optional<Trace> trace =
            try_read({start, own_end}, own_end == end ? kExplained : kLeftOut))
      return *std::move(trace);
  }
  limit_.refuse(path_);
}

void PieceReader::for_each_piece(const Selection& selection, const Progress& progress,
                                 const Visit& visit) {
  const auto all = static_cast<double>(recording_.bytes_in({selection.from, selection.to}) + 1);
  std::uint64_t bytes = std::min(limit_.for_events() / 4 * 3, kLargestPiece);
  PieceCutter cutter(selection);
  for (Time start = selection.from;;) {
    if (progress) progress(static_cast<double>(recording_.bytes_in({selection.from, start})) / all);
    Trace trace = read_next(start, selection.to, bytes);
    const Time origin = trace.origin;
    const bool is_last = trace.loaded.end == shifted(Interval{start, selection.to}, origin).end;
    visit(cutter.cut(std::move(trace), is_last));
    if (is_last) return;
    start = std::max(start + 1, shifted(cutter.next_start(), -origin));
  }
}

ReportDraft PieceReader::draft(const Selection& selection, Depth depth, const Progress& progress,
                               const Visit& visit) {
  constexpr std::uint64_t kBytesPerRow = 1500;  // of a table, twice over, with its name
  PieceMerger merger(selection, depth, limit_.bytes);
  for_each_piece(selection, progress, [&](const Piece& piece) {
    merger.add(piece);
    if (merger.row_count() * kBytesPerRow > limit_.bytes / 2) limit_.refuse(path_);
    if (visit) visit(piece);
  });
  return std::move(merger).finish();
}

}  // namespace warptrace
