// What the host and the agent's server say to each other. The server only runs programs; all other
// work is done by the agent's jobs (jobs.h), which it runs like any program.
#pragma once

#include <string>

#include "base/platform.h"
#include "process/running_program.h"
#include "protocol/codec.h"
#include "protocol/link.h"

namespace warptrace {

// The line that the server prints before its first frame.
constexpr std::string_view kReadyLine = "warptrace:ready";

inline LinkLane lane_of(std::uint32_t program, OutputPipe output) {
  return {program, static_cast<std::uint16_t>(output)};
}
inline LinkLane input_lane(std::uint32_t program) { return {program, Link::kLanes - 1}; }

struct Hello {
  Platform platform;
  std::string host_name;
  std::string os_description;
  std::string agent_path;
  std::string every_byte;  // so that a shell that changes any shows it at once
};

struct StartRequest {
  Command command;
  Streams streams;
};

struct SignalRequest {
  Signal signal{};
  Reach reach{};
};

// An Error on its way.
struct Failure {
  std::string cause;
  std::string fix;
};

inline auto fields(Platform& it) { return std::tie(it.os, it.cpu); }
inline auto fields(Command& it) { return std::tie(it.words, it.environment, it.directory); }
inline auto fields(ExitStatus& it) { return std::tie(it.code, it.signal_name, it.by_ctrl_c); }
inline auto fields(WindowSize& it) { return std::tie(it.columns, it.rows); }
inline auto fields(Streams& it) {
  return std::tie(it.input, it.output, it.error, it.side_channel, it.window);
}
inline auto fields(Hello& it) {
  return std::tie(it.platform, it.host_name, it.os_description, it.agent_path, it.every_byte);
}
inline auto fields(StartRequest& it) { return std::tie(it.command, it.streams); }
inline auto fields(SignalRequest& it) { return std::tie(it.signal, it.reach); }
inline auto fields(Failure& it) { return std::tie(it.cause, it.fix); }

inline Frame failure_frame(const Error& error, std::uint32_t program = 0) {
  return {FrameKind::kFailure, encode(Failure{error.what(), error.fix()}), program};
}

}  // namespace warptrace
