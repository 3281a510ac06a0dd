#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "trace/kept_stretch.h"
#include "trace/state/keyframes.h"
#include "trace/wtr_writer.h"

namespace warptrace {

// What makes a snapshot of the end of a growing file.
struct SnapshotCut {
  Time from = 0;  // or as early as the file goes, if that is later
  // Its sources' ids are XORed with this, so that two snapshots of a job can be read together.
  SourceId salt = 0;
  std::string closing_chunk;  // the recorder's, without a sequence number
};

// Throws Error if `path` no longer names the file that had this File::identity().
void check_still_in_place(const std::string& path, const std::string& identity);

// Where a file is written before it is moved to `path`. What a kill leaves there, the next run
// replaces.
std::string draft_path_for(const std::string& path);

// The .wtr file of a running recording, which is valid at every moment. It adds keyframes, and can
// be limited to the last stretch: then it is replaced now and then by a copy of its own end.
class RecordingFile : public ChunkSink {
 public:
  explicit RecordingFile(File file, Time keep = kForever);

  void write(std::string_view chunk) override;
  // Drops what need not be kept.
  void close();

  // So that a snapshot can start from here. It must have had a chunk.
  void add_keyframes();
  // Keeps all from this time on too, until another is given.
  void hold_from(Time time) { held_from_ = time; }
  // Where the kept stretch starts now.
  Time kept_from() const { return stretch_.start(keyframes_.last_time()); }
  // Throws Error.
  void write_snapshot(const SnapshotCut& cut, ChunkSink& to) const;

  // The last chunk, decoded; empty if it was malformed.
  const Batch& latest_batch() const { return batch_; }
  // All that has been written lies before this.
  Time last_time() const { return keyframes_.last_time(); }
  // When the GPUs last finished anything; -kForever if they never have.
  Time last_work() const { return stretch_.last_work(); }

  const std::string& path() const { return path_; }
  // As File::identity(). It changes when the file is replaced.
  const std::string& identity() const { return identity_; }
  bool is_regular() const { return is_regular_; }
  std::uint64_t size() const { return writer_.size(); }
  bool has_failed() const { return writer_.has_failed(); }

  // Where a reader can start so as to get about this many bytes of rows. 0 for the beginning.
  std::uint64_t offset_of_last(std::uint64_t bytes) const;

 private:
  // Keyframes of all living sources start here.
  struct Mark {
    std::uint64_t offset = 0;
    Time time = 0;
    std::uint64_t row_bytes = 0;  // that were written before
  };
  using FirstSequences = std::map<SourceId, std::uint32_t>;

  void append(const Chunk& chunk);
  bool wants_keyframes() const;
  const Mark* mark_before(Time time) const;
  void trim(bool is_final);
  File open_again() const;
  void replace_by_end(const Mark& mark, Time from);
  FirstSequences copy_end(const Mark* mark, const SnapshotCut& cut, ChunkSink& to) const;

  std::string path_;
  std::string real_path_;
  std::string identity_;
  bool is_regular_;
  WtrWriter writer_;
  Time keep_;
  KeptStretch stretch_{keep_};
  Time held_from_ = kForever;
  KeyframeMaker keyframes_;
  std::deque<Mark> marks_;
  Time next_timed_keyframes_ = 0;  // on the monotonic clock
  std::uint64_t row_bytes_ = 0;
  std::uint64_t bytes_dropped_ = 0;  // of those, by trimming
  FirstSequences dropped_;           // how many chunks of each source the file has lost to trimming
  ChunkDecoder decoder_;
  Batch batch_;
};

}  // namespace warptrace
