#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

#include "base/file.h"
#include "trace/batch.h"
#include "trace/chunk.h"
#include "trace/spool_ring.h"

namespace warptrace {

// Appends this process's chunks to its spool. It keeps no file open between calls, because programs
// close descriptors that they do not own, and the number would then be theirs.
class SpoolWriter {
 public:
  enum class Recorder { kListening, kFinished, kKilled };

  SpoolWriter(std::string folder, SourceId source);

  // To be called as CUDA starts, while the process still has the rights and the descriptors.
  void prepare_ring();

  // Throws FileError, having left a note for the recorder if it could.
  void append(Batch& batch);

  Recorder recorder();
  bool is_tracing_wanted() const;  // under --standby

  // Clears up after a killed recorder. True for only one of the processes that try.
  bool remove_folder() const;

 private:
  void append_to_file(File& spool, std::string_view chunk);
  void append_to_ring(std::string_view chunk);
  bool is_ring_read();

  std::string folder_;
  std::string stem_;
  ChunkEncoder encoder_;
  std::uint32_t written_ = 0;
  std::uint64_t part_ = 1'000'000'000;  // so that the names sort in order

  std::optional<SpoolRing> ring_;
  std::error_code why_ring_is_used_;
  std::uint64_t ring_bytes_taken_ = 0;
  Time ring_last_read_ = 0;
};

}  // namespace warptrace
