// How the recorder and the collectors in its program meet: a private folder on local disk.
//
//   settings         what to record. The recorder holds a lock on it for as long as it lives.
//   PID-ID-N.chunks  one process's chunks. It appends; the recorder moves them to the output.
//   PID-ID.ring      where its chunks go while it can open no file; see spool_ring.h.
//   PID-ID.errorN    empty: that process could not append, with OS error N.
//   tracing          empty: under --standby, the collectors trace while it is there.
//
// target/snapshots/exchange.h has the files through which snapshots are asked for.
//
// A collector that finds the folder gone, and its ring unread, stops without a word.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

#include "base/clock.h"

namespace warptrace {

constexpr const char* kSpoolVariable = "WARPTRACE_SPOOL";
constexpr std::string_view kSettingsFile = "settings";
constexpr std::string_view kTracingFile = "tracing";
constexpr std::string_view kChunksSuffix = ".chunks";
constexpr std::string_view kRingSuffix = ".ring";
constexpr std::string_view kErrorSuffix = ".error";

constexpr const char* kCollectorThreadName = "warptrace";

// A process's first chunk names it, and its second says whether it can be traced.
constexpr std::uint32_t kOpeningChunks = 2;

// What the user can do when a process could not write to the folder for this reason.
std::string_view fix_for_spool_failure(std::error_code cause);

enum class CallDetail : std::uint8_t { kLaunches, kAll, kNoCalls };
enum class GraphDetail : std::uint8_t { kNodes, kWhole };
enum class StackDetail : std::uint8_t { kDefault, kPython, kNative, kAll, kNoStacks };

// As they are typed.
constexpr std::string_view name_of(CallDetail detail) {
  if (detail == CallDetail::kLaunches) return "launches";
  return detail == CallDetail::kAll ? "all" : "none";
}
constexpr std::string_view name_of(GraphDetail detail) {
  return detail == GraphDetail::kNodes ? "nodes" : "whole";
}
constexpr std::string_view name_of(StackDetail detail) {
  constexpr std::string_view kNames[] = {"default", "python", "native", "all", "none"};
  return kNames[static_cast<std::size_t>(detail)];
}

// The `range` that means "between cudaProfilerStart and cudaProfilerStop".
constexpr std::string_view kProfilerRange = "profiler";

struct CaptureSettings {
  TraceClock clock;
  Time delay = 0;
  Time duration = kForever;
  std::string range;
  bool standby = false;
  CallDetail calls = CallDetail::kLaunches;
  GraphDetail graphs = GraphDetail::kNodes;
  StackDetail stacks = StackDetail::kDefault;
  bool keeps_source = true;  // the text of the user's lines that stacks name
  std::string cupti_path;
  std::uint32_t buffer_mib = 256;  // the most that CUPTI may borrow at once
  // Compute capabilities, as 10 * major + minor, of the GPUs that the program can see. 0: unknown.
  std::uint32_t oldest_gpu = 0;
  std::uint32_t newest_gpu = 0;

  // Whether tracing goes on and off as the program runs.
  bool is_gated() const { return standby || !range.empty(); }
  bool is_limited() const { return delay > 0 || duration < kForever || is_gated(); }
  bool wants_python_stacks() const {
    return stacks != StackDetail::kNative && stacks != StackDetail::kNoStacks;
  }
  bool wants_every_native_stack() const {
    return stacks == StackDetail::kNative || stacks == StackDetail::kAll;
  }

  std::string serialize() const;
  // Throws Error if the text is not from this very version.
  static CaptureSettings parse(std::string_view text);
};

}  // namespace warptrace
