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

PieceReader::Cursor::Cursor(PieceReader& reader, const Selection& selection)
    : reader_(reader),
      selected_{selection.from, selection.to},
      start_(selection.from),
      piece_bytes_(std::min(reader.limit_.for_events() / 4 * 3, kLargestPiece)),
      cutter_(selection) {}

std::optional<Piece> PieceReader::Cursor::next() {
  if (has_ended_) return std::nullopt;
  Trace trace = reader_.read_next(start_, selected_.end, piece_bytes_);
  const Time origin = trace.origin;
  has_ended_ = trace.loaded.end == shifted(Interval{start_, selected_.end}, origin).end;
  Piece piece = cutter_.cut(std::move(trace), has_ended_);
  if (!has_ended_) start_ = std::max(start_ + 1, shifted(cutter_.next_start(), -origin));
  return piece;
}

double PieceReader::Cursor::share_done() const {
  return static_cast<double>(reader_.recording_.bytes_in({selected_.start, start_})) /
         static_cast<double>(reader_.recording_.bytes_in(selected_) + 1);
}

void PieceReader::for_each_piece(const Selection& selection, const Progress& progress,
                                 const Visit& visit) {
  for (Cursor cursor(*this, selection);;) {
    if (progress) progress(cursor.share_done());
    const std::optional<Piece> piece = cursor.next();
    if (!piece) return;
    visit(*piece);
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
