#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <span>
#include "trace/records.h"

namespace warptrace {

// What a runtime or driver call is for.
enum class CallKind : unsigned char {
  kOther,
  kKernelLaunch,
  kGraphLaunch,
  kHostFunction,
  kCopy,
  kMemset,
  kWait,        // the host waits for the GPU
  kPoll,        // the host asks whether the GPU is done
  kStreamWait,  // a stream waits for an event or a value
  kEventRecord,
  kAllocate,
  kFree,
  kModuleLoad,
  kBeginCapture,
  kEndCapture,
  kGraphSetup,
};

constexpr bool launches_kernels(CallKind kind) {
  return kind == CallKind::kKernelLaunch || kind == CallKind::kGraphLaunch;
}

constexpr bool issues_work(CallKind kind) {
  return launches_kernels(kind) || kind == CallKind::kCopy || kind == CallKind::kMemset;
}

// For a trace that says that a call launched a kernel, but not which call it was.
constexpr std::string_view kUnnamedLaunch = "kernel launch";

// Takes CUDA runtime, CUDA driver and HIP names, with or without their suffixes.
CallKind classify_call(std::string_view name);

// What a call of this name waits for; kUnspecified if it is no wait or poll.
WaitKind wait_kind_of_call(std::string_view name);

// Of a call of the kind kFree. cudaFreeAsync takes its turn in a stream, and cuMemRelease only
// gives up a handle.
bool free_waits_for_device(std::string_view name);

// Of a call of the kind kAllocate: pinned, or else device memory.
MemoryKind memory_kind_of_call(std::string_view name);

// What the runtime and the driver both return when memory runs out.
constexpr std::uint32_t kOutOfMemoryResult = 2;

// The kind of each of a trace's strings, were it the name of a call.
std::vector<CallKind> classify_calls(std::span<const std::string> strings);

// "cudaMemcpyAsync" for "cudaMemcpyAsync_ptsz_v7000".
std::string_view plain_call_name(std::string_view name);

}  // namespace warptrace
