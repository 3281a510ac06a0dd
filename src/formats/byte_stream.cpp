#include "formats/byte_stream.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

constexpr std::size_t kBlockSize = std::size_t{64} << 10;

class GzipStream : public ByteStream {
 public:
  explicit GzipStream(std::unique_ptr<ByteStream> packed) : packed_(std::move(packed)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { inflateEnd(&zlib_); }

  bool is_damaged() const override { return is_damaged_ || packed_->is_damaged(); }

 protected:
  std::size_t produce(std::span<char> buffer) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(buffer.size(), 1U << 20));
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    zlib_.avail_out = room;
    while (!is_finished_ && zlib_.avail_out == room) inflate_some();
    produced_ += room - zlib_.avail_out;
    refuse_bomb();
    return room - zlib_.avail_out;
  }

 private:
  void inflate_some() {
    if (zlib_.avail_in == 0) {
      zlib_.next_in = reinterpret_cast<Bytef*>(block_.data());
      zlib_.avail_in = static_cast<uInt>(packed_->read(block_));
      consumed_ += zlib_.avail_in;
    }
    // Files joined with `cat` have several members. Anything else after one is padding.
    if (std::exchange(is_between_members_, false)) {
      is_finished_ = zlib_.avail_in == 0 || *zlib_.next_in != 0x1F;
      if (is_finished_) return;
      inflateReset(&zlib_);
    }
    const int status = inflate(&zlib_, Z_NO_FLUSH);
    is_between_members_ = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END) is_finished_ = is_damaged_ = true;
  }

  // Traces shrink 10 to 40 times; the most that gzip can do is about 1,000.
  void refuse_bomb() const {
    constexpr std::uint64_t kAlwaysAllowed = std::uint64_t{64} << 20;
    constexpr std::uint64_t kLargestRatio = 250;
    if (produced_ <= kAlwaysAllowed || produced_ / kLargestRatio <= consumed_) return;
    throw Error(concat("it unpacks to over ", kLargestRatio, " times its size, as no trace does"),
                "If you trust it, unpack it with gunzip first.");
  }

  std::unique_ptr<ByteStream> packed_;
  z_stream zlib_{};
  std::array<char, kBlockSize> block_{};
  std::uint64_t consumed_ = 0;
  std::uint64_t produced_ = 0;
  bool is_between_members_ = false;
  bool is_finished_ = false;
  bool is_damaged_ = false;
};

class Utf16Stream : public ByteStream {
 public:
  Utf16Stream(std::unique_ptr<ByteStream> wide, bool is_big_endian)
      : wide_(std::move(wide)), order_(is_big_endian ? std::endian::big : std::endian::little) {}

  bool is_damaged() const override { return wide_->is_damaged(); }

 protected:
  std::size_t produce(std::span<char> buffer) override {
    while (position_ == text_.size()) {
      text_.clear();
      position_ = 0;
      const std::size_t count = wide_->read(block_);
      if (count < 2) return 0;
      decoder_.add_bytes({block_.data(), count}, order_, text_);
    }
    const std::size_t count = text_.copy(buffer.data(), buffer.size(), position_);
    position_ += count;
    return count;
  }

 private:
  std::unique_ptr<ByteStream> wide_;
  std::endian order_;
  std::array<char, kBlockSize> block_{};
  std::string text_;
  std::size_t position_ = 0;
  Utf16Decoder decoder_;
};

}  // namespace

std::size_t ByteStream::fill(std::span<char> buffer) {
  std::size_t done = 0;
  while (done < buffer.size() && !has_ended_) {
    const std::size_t count = produce(buffer.subspan(done));
    has_ended_ = count == 0;
    done += count;
  }
  return done;
}

std::size_t ByteStream::read(std::span<char> buffer) {
  const std::size_t count = peeked_.copy(buffer.data(), buffer.size());
  peeked_.erase(0, count);
  return count + fill(buffer.subspan(count));
}

std::string_view ByteStream::peek(std::size_t count) {
  constexpr std::size_t kFirstStep = 4096;  // a small file then costs little
  while (peeked_.size() < count && !has_ended_) {
    const std::size_t had = peeked_.size();
    peeked_.resize(std::min(count, 2 * had + kFirstStep));
    peeked_.resize(had + fill(std::span(peeked_).subspan(had)));
  }
  return std::string_view(peeked_).substr(0, count);
}

std::unique_ptr<ByteStream> gunzip(std::unique_ptr<ByteStream> packed) {
  return std::make_unique<GzipStream>(std::move(packed));
}

bool decode_text(std::unique_ptr<ByteStream>& stream) {
  const std::string start(stream->peek(4));
  const auto is_ascii_at = [&start](std::size_t low) {
    return start.size() == 4 && start[low] > 0 && start[low + 2] > 0 && start[1 - low] == 0 &&
           start[3 - low] == 0;
  };
  const bool is_big_endian = start.starts_with("\xFE\xFF") || is_ascii_at(1);
  const bool is_wide = is_big_endian || start.starts_with("\xFF\xFE") || is_ascii_at(0);
  if (is_wide) stream = std::make_unique<Utf16Stream>(std::move(stream), is_big_endian);
  std::array<char, 3> mark{};
  const bool has_mark = stream->peek(mark.size()) == "\xEF\xBB\xBF";
  if (has_mark) stream->read(mark);
  return is_wide || has_mark;
}

}  // namespace warptrace
