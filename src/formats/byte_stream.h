#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace warptrace {

// Bytes that are read once, from front to back.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills `buffer` unless the stream ends first, and returns how much it read.
  std::size_t read(std::span<char> buffer);

  // The next `count` bytes, or all that are left, without using them up.
  std::string_view peek(std::size_t count);

  // Whether a layer below ended early or failed its checksum. Known once all has been read.
  virtual bool is_damaged() const { return false; }

 protected:
  // Returns 0 only at the end.
  virtual std::size_t produce(std::span<char> buffer) = 0;

 private:
  std::size_t fill(std::span<char> buffer);

  std::string peeked_;
  bool has_ended_ = false;
};

// Throws Error while reading if the content grows as no trace does.
std::unique_ptr<ByteStream> gunzip(std::unique_ptr<ByteStream> packed);

// Text in UTF-16, with or without a byte order mark, becomes UTF-8, and UTF-8 loses its mark.
// Anything else stays as it is. Returns whether `stream` was changed.
bool decode_text(std::unique_ptr<ByteStream>& stream);

}  // namespace warptrace
