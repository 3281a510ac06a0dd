#include "collector/spool_writer.h"

#include "base/file.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "trace/spool.h"

namespace warptrace {

SpoolWriter::SpoolWriter(std::string folder, SourceId source)
    : folder_(std::move(folder)), stem_(concat(folder_, "/", process_id(), "-", source)) {}

void SpoolWriter::append(Batch& batch) {
  batch.sequence = written_;  // a batch that cannot be written is reported, and leaves no gap
  const std::string chunk = encoder_.encode(batch);
  File spool(concat(stem_, "-", part_, kChunksSuffix), File::Mode::kAppend);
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
  ++written_;
}

SpoolWriter::Recorder SpoolWriter::recorder() const {
  try {
    File settings(concat(folder_, "/", kSettingsFile), File::Mode::kRead);
    if (settings.lock_state() != File::Lock::kFree) return Recorder::kListening;
    // A recorder that ends in good order removes the file before it lets go of the lock.
    return path_exists(settings.path()) ? Recorder::kKilled : Recorder::kFinished;
  } catch (const FileError& error) {
    return error.code() == std::errc::no_such_file_or_directory ? Recorder::kFinished
                                                                : Recorder::kListening;
  }
}

bool SpoolWriter::remove_folder() const {
  const bool is_first = remove_path(concat(folder_, "/", kSettingsFile));
  if (is_first) remove_path(folder_);
  return is_first;
}

}  // namespace warptrace
