#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "trace/chunk.h"

namespace warptrace {

// Finds the intact chunks in a stream of bytes that arrives in pieces and may be damaged.
//
//   scanner.append(bytes);
//   while (auto chunk = scanner.next()) ...
class ChunkScanner {
 public:
  // Ends the life of the chunks returned so far.
  void append(std::string_view bytes);

  // No more bytes will come; next() may then find chunks behind one that never got its end.
  void finish() { finished_ = true; }

  // Throws Error at a file header of a newer major version.
  std::optional<Chunk> next();

  std::uint64_t damaged_chunks() const { return damaged_; }

  // After finish() and the last next(): whether the bytes end in the middle of a chunk.
  bool is_cut() const { return position_ < buffer_.size(); }

 private:
  std::string_view rest() const { return std::string_view(buffer_).substr(position_); }
  bool skip_damage();

  std::string buffer_;
  std::size_t position_ = 0;
  std::uint64_t damaged_ = 0;
  bool searching_ = false;  // inside damage that has been counted
  bool finished_ = false;
};

}  // namespace warptrace
