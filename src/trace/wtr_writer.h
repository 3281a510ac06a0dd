#pragma once

#include <cstdint>
#include <string_view>

#include "base/file.h"

namespace warptrace {

// Where chunks go: a file, or a link to another machine.
class ChunkSink {
 public:
  virtual ~ChunkSink() = default;

  // Takes one whole chunk. Throws Error.
  virtual void write(std::string_view chunk) = 0;
};

// Writes a .wtr file that is valid after every call, also after one that failed.
class WtrWriter : public ChunkSink {
 public:
  // What the file held stays there until the first write.
  explicit WtrWriter(File file) : file_(std::move(file)) {}

  void write(std::string_view chunk) override;
  void close() { file_.close(); }

  std::uint64_t size() const { return size_; }
  bool has_failed() const { return has_failed_; }

 private:
  File file_;
  std::uint64_t size_ = 0;
  bool has_failed_ = false;
};

}  // namespace warptrace
