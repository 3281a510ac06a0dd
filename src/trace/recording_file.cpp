#include "trace/recording_file.h"

#include <algorithm>
#include <ranges>

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "trace/chunk_scanner.h"

namespace warptrace {
namespace {

constexpr Time kKeyframesPerStretch = 4;
constexpr Time kShortestKeyframePeriod = 200 * kMillisecond;
constexpr Time kKeyframePeriodInSilence = 600 * kSecond;
// Timed keyframes take at most one part in this many of the recorder's time.
constexpr Time kKeyframeCostDivisor = 50;

Chunk chunk_in(std::string_view bytes) {
  const std::optional<ChunkHeader> header = parse_chunk_header(bytes);
  if (!header) throw Error("a chunk of the recording is malformed");
  return {*header, bytes};
}

}  // namespace

void check_still_in_place(const std::string& path, const std::string& identity) {
  const bool is_there = path_exists(path);
  if (is_there && (!is_regular_file(path) || File(path, File::Mode::kRead).identity() == identity))
    return;
  throw Error(concat(path, " was ", is_there ? "replaced" : "removed", " during the run"),
              "Save it where nothing else writes or clears up.");
}

std::string draft_path_for(const std::string& path) {
  return concat(parent_path(real_path(path)), "/.", file_name(path), ".part");
}

RecordingFile::RecordingFile(File file, Time keep)
    : path_(file.path()),
      real_path_(real_path(path_)),
      identity_(file.identity()),
      is_regular_(file.is_regular()),
      writer_(std::move(file)),
      keep_(keep) {}

void RecordingFile::write(std::string_view chunk) {
  const Chunk parsed = chunk_in(chunk);
  append(parsed);
  if (!decoder_.decode(parsed, batch_)) return batch_.clear();
  keyframes_.add(batch_);
  stretch_.add(batch_);
  row_bytes_ += batch_.bytes();
  if (wants_keyframes()) add_keyframes();
}

void RecordingFile::append(const Chunk& chunk) {
  const auto dropped = dropped_.find(chunk.header.source);
  if (dropped == dropped_.end()) return writer_.write(chunk.bytes);
  ChunkHeader header = chunk.header;
  header.sequence -= dropped->second;
  writer_.write(frame_chunk(header, chunk.stored()));
}

bool RecordingFile::wants_keyframes() const {
  if (keyframes_.is_due()) return true;
  if (keep_ == kForever || marks_.empty()) return keep_ != kForever;
  // A silence is kept for long, and must not fill the file with them.
  const bool is_silent = last_work() != -kForever && last_work() <= marks_.back().time;
  const Time period = std::max(keep_ / kKeyframesPerStretch,
                               is_silent ? kKeyframePeriodInSilence : kShortestKeyframePeriod);
  return keyframes_.last_time() - marks_.back().time >= period &&
         monotonic_time() >= next_timed_keyframes_;
}

void RecordingFile::add_keyframes() {
  const Time began = monotonic_time();
  const std::vector<std::string> chunks = keyframes_.make();
  next_timed_keyframes_ = began + (monotonic_time() - began) * kKeyframeCostDivisor;
  if (chunks.empty()) return;
  marks_.push_back({writer_.size(), keyframes_.last_time(), row_bytes_});
  for (const std::string& chunk : chunks) append(chunk_in(chunk));
  trim(false);
}

const RecordingFile::Mark* RecordingFile::mark_before(Time time) const {
  const auto after = std::ranges::upper_bound(marks_, time, {}, &Mark::time);
  return after == marks_.begin() ? nullptr : &*(after - 1);
}

std::uint64_t RecordingFile::offset_of_last(std::uint64_t bytes) const {
  if (row_bytes_ - bytes_dropped_ <= bytes || marks_.empty()) return 0;
  const auto first = std::ranges::lower_bound(marks_, row_bytes_ - bytes, {}, &Mark::row_bytes);
  const bool is_too_late = first == marks_.end() || row_bytes_ - first->row_bytes < bytes / 2;
  if (!is_too_late) return first->offset;
  return first == marks_.begin() ? 0 : (first - 1)->offset;
}

// A copy is made when a third of the file is stale, so each byte is written about three times.
void RecordingFile::trim(bool is_final) {
  const Time from =
      is_final ? kept_from() : std::min(stretch_.start_of_wanted(last_time()), held_from_);
  const Mark* mark = mark_before(from);
  if (mark == nullptr || from <= 0) return;
  constexpr std::uint64_t kQuickToCopy = 128 << 20;  // the user waits for the last copy
  const bool is_worth_it = is_final ? writer_.size() - mark->offset < kQuickToCopy
                                    : mark != &marks_.front() && mark->offset >= writer_.size() / 3;
  if (is_worth_it) replace_by_end(Mark(*mark), is_final ? from : mark->time);
}

File RecordingFile::open_again() const {
  check_still_in_place(real_path_, identity_);
  return {real_path_, File::Mode::kRead};
}

// Without room for the copy the file goes on growing, until there is room or it fails by itself.
void RecordingFile::replace_by_end(const Mark& mark, Time from) {
  check_still_in_place(real_path_, identity_);  // a removed file would fill the disk unseen
  const std::string draft = draft_path_for(real_path_);
  try {
    remove_path(draft);
    File file(draft, File::Mode::kCreateNew);
    file.try_lock();
    const std::string identity = file.identity();
    WtrWriter copy(std::move(file));
    const FirstSequences firsts = copy_end(&mark, {.from = from}, copy);
    move_file(draft, real_path_);

    identity_ = identity;
    writer_ = std::move(copy);
    for (const auto& [source, first] : firsts) dropped_[source] += first;
    std::erase_if(dropped_, [&](const auto& one) { return !firsts.contains(one.first); });
    std::erase_if(marks_, [&](const Mark& one) { return one.offset < mark.offset; });
    for (Mark& later : marks_) later.offset -= mark.offset - sizeof(FileHeader);
    bytes_dropped_ = mark.row_bytes;
  } catch (const FileError&) {
    remove_path(draft);
  }
}

// Each source's chunks are numbered from 0 again, so that its keyframe opens it.
RecordingFile::FirstSequences RecordingFile::copy_end(const Mark* mark, const SnapshotCut& cut,
                                                      ChunkSink& to) const {
  File file = open_again();
  file.seek(mark == nullptr ? 0 : mark->offset);
  FirstSequences firsts;
  std::optional<ChunkHeader> closing = parse_chunk_header(cut.closing_chunk);
  ChunkScanner scanner;
  std::string block(std::size_t{1} << 20, '\0');
  while (const std::size_t count = file.read(block)) {
    scanner.append({block.data(), count});
    while (const std::optional<Chunk> chunk = scanner.next()) {
      ChunkHeader header = chunk->header;
      const auto [first, is_new] = firsts.try_emplace(header.source, header.sequence);
      header.sequence -= first->second;
      if (is_new && header.has(ChunkHeader::kKeyframe))
        header.first_time = header.last_time = std::max(header.last_time, cut.from);
      if (closing && closing->source == header.source) closing->sequence = header.sequence + 1;
      header.source ^= cut.salt;
      to.write(frame_chunk(header, chunk->stored()));
    }
  }
  if (closing) {
    closing->source ^= cut.salt;
    to.write(frame_chunk(*closing, chunk_in(cut.closing_chunk).stored()));
  }
  return firsts;
}

void RecordingFile::write_snapshot(const SnapshotCut& cut, ChunkSink& to) const {
  copy_end(cut.from > 0 ? mark_before(cut.from) : nullptr, cut, to);
}

void RecordingFile::close() {
  if (keep_ != kForever && !has_failed()) trim(true);
  writer_.close();
}

}  // namespace warptrace
