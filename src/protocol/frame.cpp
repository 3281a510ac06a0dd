#include "protocol/frame.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "trace/chunk.h"

namespace warptrace {
namespace {

// The control character keeps it out of text, and the rest is ASCII so that it is still found after
// a shell has re-encoded the stream: that must read as damage, not as silence.
constexpr std::string_view kMarker = "\x02wtlink\x03";

struct Header {
  std::array<char, 8> marker;
  std::uint32_t checksum;  // of all that follows it
  FrameKind kind;
  std::uint16_t lane;
  std::uint32_t program;
  std::uint32_t size;
};
static_assert(sizeof(Header) == 24);

std::uint32_t checksum_of(std::string_view frame) {
  return static_cast<std::uint32_t>(checksum(frame.substr(offsetof(Header, kind))));
}

}  // namespace

std::string Frame::bytes() const {
  if (payload.size() > kLargestPayload) throw Error("the request is too large to send");
  Header header{{}, 0, kind, lane, program, static_cast<std::uint32_t>(payload.size())};
  kMarker.copy(header.marker.data(), header.marker.size());
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  frame += payload;
  header.checksum = checksum_of(frame);
  std::memcpy(frame.data(), &header, sizeof header);
  return frame;
}

void FrameScanner::append(std::string_view bytes) {
  buffer_.erase(0, std::exchange(position_, 0));
  buffer_ += bytes;
}

std::optional<Frame> FrameScanner::next() {
  const std::size_t start = buffer_.find(kMarker, position_);
  if (start == std::string::npos) {
    position_ = buffer_.size() - std::min(buffer_.size() - position_, kMarker.size() - 1);
    return std::nullopt;
  }
  position_ = start;
  const std::string_view rest = std::string_view(buffer_).substr(start);
  Header header{};
  if (rest.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, rest.data(), sizeof header);
  const std::size_t size = sizeof header + header.size;
  const bool is_plausible = header.size <= Frame::kLargestPayload;
  if (is_plausible && rest.size() < size) return std::nullopt;
  if (!is_plausible || checksum_of(rest.substr(0, size)) != header.checksum)
    throw Error("its data was changed on the way");
  position_ += size;
  return Frame{header.kind, std::string(rest.substr(sizeof header, header.size)), header.program,
               header.lane};
}

std::optional<Frame> FrameScanner::next_from(
    const std::function<std::optional<std::string>()>& read) {
  for (;;) {
    if (std::optional<Frame> frame = next()) return frame;
    const std::optional<std::string> bytes = read();
    if (!bytes) return std::nullopt;
    append(*bytes);
  }
}

}  // namespace warptrace
