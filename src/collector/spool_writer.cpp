#include "collector/spool_writer.h"

#include <utility>

#include "base/file.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "trace/spool.h"

namespace warptrace {
namespace {

// How long the recorder may leave the ring unread, and still be taken to be there.
constexpr Time kRingTimeout = 5 * kSecond;
// How long a chunk waits for room in the ring.
constexpr Time kRoomTimeout = 200 * kMillisecond;

}  // namespace

SpoolWriter::SpoolWriter(std::string folder, SourceId source)
    : folder_(std::move(folder)), stem_(concat(folder_, "/", process_id(), "-", source)) {}

void SpoolWriter::prepare_ring() {
  ring_ = SpoolRing::create(concat(stem_, kRingSuffix));
  ring_last_read_ = monotonic_time();
}

void SpoolWriter::append(Batch& batch) {
  batch.sequence = written_;  // a batch that cannot be written is reported, and leaves no gap
  const std::string chunk = encoder_.encode(batch);
  std::optional<File> spool;
  try {
    spool.emplace(concat(stem_, "-", part_, kChunksSuffix), File::Mode::kAppend);
  } catch (const FileError& error) {
    // On a full disk that copies on write, even reserved pages can raise SIGBUS.
    if (!ring_ || error.code() == std::errc::no_space_on_device) throw;
    why_ring_is_used_ = error.code();
  }
  spool ? append_to_file(*spool, chunk) : append_to_ring(chunk);
  ++written_;
}

void SpoolWriter::append_to_file(File& spool, std::string_view chunk) {
  const std::uint64_t size = spool.size();
  try {
    spool.write(chunk);
  } catch (const FileError& error) {
    // The recorder would wait for the rest of half a chunk, so what follows goes in a new file.
    if (spool.size() > size) ++part_;
    // An empty file usually fits even on a full disk.
    const File note(concat(stem_, kErrorSuffix, error.code().value()), File::Mode::kAppend);
    throw;
  }
}

void SpoolWriter::append_to_ring(std::string_view chunk) {
  const Time deadline = monotonic_time() + kRoomTimeout;
  while (ring_ && !ring_->put(chunk)) {
    if (ring_->is_empty() || monotonic_time() > deadline) {
      ring_->note_loss(why_ring_is_used_);
      throw FileError("write", stem_, why_ring_is_used_);
    }
    sleep_for(2 * kMillisecond);
  }
}

bool SpoolWriter::is_ring_read() {
  if (!ring_) return false;
  const std::uint64_t taken = ring_->bytes_taken();
  if (std::exchange(ring_bytes_taken_, taken) != taken || ring_->is_empty())
    ring_last_read_ = monotonic_time();
  if (monotonic_time() - ring_last_read_ < kRingTimeout) return true;
  ring_->note_loss(why_ring_is_used_);  // in case the recorder was only held up
  return false;
}

SpoolWriter::Recorder SpoolWriter::recorder() {
  try {
    File settings(concat(folder_, "/", kSettingsFile), File::Mode::kRead);
    if (settings.lock_state() != File::Lock::kFree) return Recorder::kListening;
    // A recorder that ends in good order removes the file before it lets go of the lock.
    return path_exists(settings.path()) ? Recorder::kKilled : Recorder::kFinished;
  } catch (const FileError& error) {
    // After a chroot the folder is gone too, and only the ring tells the two apart.
    const bool is_gone = error.code() == std::errc::no_such_file_or_directory && !is_ring_read();
    return is_gone ? Recorder::kFinished : Recorder::kListening;
  }
}

bool SpoolWriter::is_tracing_wanted() const {
  return path_exists(concat(folder_, "/", kTracingFile));
}

bool SpoolWriter::remove_folder() const {
  const bool is_first = remove_path(concat(folder_, "/", kSettingsFile));
  if (is_first) remove_path(folder_);
  return is_first;
}

}  // namespace warptrace
