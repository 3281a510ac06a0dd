#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace warptrace {

// Each is followed by the type of its payload, from messages.h or jobs.h.
enum class FrameKind : std::uint16_t {
  // Within a Link.
  kHeartbeat,
  kData,     // bytes of a lane
  kEnd,      // of a lane
  kCredit,   // std::uint64_t: so many more bytes of the lane may be sent
  kRefusal,  // nobody reads the lane any more
  kTimeout,  // Time: how long the sender may be silent

  // Between the host and the agent's server.
  kHello,    // Hello
  kStart,    // StartRequest
  kStarted,  // of a program, or of a job's work
  kFailure,  // Failure
  kSignal,   // SignalRequest
  kResize,   // WindowSize
  kEnded,    // ExitStatus
  kRelease,  // the host is done with the program

  // Between the host and one of the agent's jobs.
  kTrace,    // bytes of a .wtr file's chunks
  kNotice,   // text for the user
  kRounds,   // SampleReport
  kOffer,    // UploadOffer
  kWanted,   // UploadRequest
  kContent,  // a zstd frame with the next bytes of a wanted file; empty at its end
  kStored,
  kSnapshot,  // UnaskedSnapshot
};

struct Frame {
  FrameKind kind = FrameKind::kHeartbeat;
  std::string payload;
  std::uint32_t program = 0;  // which of those on a link it is about
  std::uint16_t lane = 0;

  static constexpr std::size_t kLargestPayload = std::size_t{32} << 20;

  // Throws Error if the payload is too large.
  std::string bytes() const;
};

// Finds the frames in untrusted bytes that arrive in pieces. It skips what lies between frames,
// where a job that a shell profile has started may print.
class FrameScanner {
 public:
  void append(std::string_view bytes);

  // Throws Error at a damaged frame.
  std::optional<Frame> next();

  // Appends what `read` gives until there is a frame. Nothing once `read` gives nothing.
  std::optional<Frame> next_from(const std::function<std::optional<std::string>()>& read);

 private:
  std::string buffer_;
  std::size_t position_ = 0;
};

}  // namespace warptrace
