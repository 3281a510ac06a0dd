#pragma once

#include <cstdint>
#include <string>

#include "trace/batch.h"
#include "trace/chunk.h"

namespace warptrace {

// Appends this process's chunks to its spool. It keeps no file open between calls, because programs
// close descriptors that they do not own, and the number would then be theirs.
class SpoolWriter {
 public:
  enum class Recorder { kListening, kFinished, kKilled };

  SpoolWriter(std::string folder, SourceId source);

  // Throws FileError, having left a note for the recorder if it could.
  void append(Batch& batch);

  Recorder recorder() const;

  // Clears up after a killed recorder. True for only one of the processes that try.
  bool remove_folder() const;

 private:
  std::string folder_;
  std::string stem_;
  ChunkEncoder encoder_;
  std::uint32_t written_ = 0;
  std::uint64_t part_ = 1'000'000'000;  // so that the names sort in order
};

}  // namespace warptrace
