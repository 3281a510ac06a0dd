#include "trace/call_kind.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace warptrace {
namespace {

using enum CallKind;

// Matched in order against the name without its "cuda", "cu" or "hip".
constexpr std::pair<std::string_view, CallKind> kPatterns[] = {
    {"LaunchHostFunc", kHostFunction},
    {"StreamAddCallback", kHostFunction},
    {"Launch*", kKernelLaunch},
    {"*LaunchKernel", kKernelLaunch},
    {"GraphLaunch", kGraphLaunch},
    {"GraphInstantiate*", kGraphSetup},
    {"GraphExecUpdate", kGraphSetup},
    {"GraphUpload", kGraphSetup},
    {"StreamBeginCapture*", kBeginCapture},
    {"StreamEndCapture*", kEndCapture},
    {"Memcpy*", kCopy},
    {"MemPrefetch*", kCopy},
    {"MemDiscardAndPrefetch*", kCopy},
    {"MemBatchDecompress*", kCopy},
    {"Memset*", kMemset},
    {"*Synchronize", kWait},
    {"EventQuery", kPoll},
    {"StreamQuery", kPoll},
    {"*WaitEvent", kStreamWait},
    {"StreamWaitValue*", kStreamWait},
    {"EventRecord*", kEventRecord},
    {"Malloc*", kAllocate},
    {"MemAlloc*", kAllocate},
    {"*HostAlloc", kAllocate},
    {"HostMalloc", kAllocate},
    {"*HostRegister", kAllocate},
    {"MemCreate", kAllocate},
    {"MemMap", kAllocate},
    {"MemSetAccess", kAllocate},
    {"Free*", kFree},
    {"MemFree*", kFree},
    {"HostFree", kFree},
    {"*HostUnregister", kFree},
    {"MemRelease", kFree},
    {"MemUnmap", kFree},
    {"ModuleLoad*", kModuleLoad},
    {"LibraryLoad*", kModuleLoad},
};

constexpr std::pair<std::string_view, WaitKind> kWaitPatterns[] = {
    {"StreamSynchronize", WaitKind::kHostForStream},
    {"StreamQuery", WaitKind::kHostForStream},
    {"EventSynchronize", WaitKind::kHostForEvent},
    {"EventQuery", WaitKind::kHostForEvent},
    {"StreamWaitEvent", WaitKind::kStreamForEvent},
    {"DeviceSynchronize", WaitKind::kHostForDevice},
    {"ThreadSynchronize", WaitKind::kHostForDevice},
    {"CtxSynchronize", WaitKind::kHostForDevice}};

// What the first pattern that matches stands for, or else the enum's zero.
template <class Enum, std::size_t kCount>
Enum look_up(const std::pair<std::string_view, Enum> (&patterns)[kCount], std::string_view name) {
  name = plain_call_name(name);
  for (const std::string_view prefix : {"__cuda", "cuda", "cu", "hip"}) {
    if (!name.starts_with(prefix)) continue;
    for (const auto& [pattern, kind] : patterns) {
      if (matches_wildcard(name.substr(prefix.size()), pattern)) return kind;
    }
    break;
  }
  return {};
}

}  // namespace

std::string_view plain_call_name(std::string_view name) {
  for (;;) {
    const std::size_t last = name.rfind('_');
    if (last == std::string_view::npos) return name;
    const std::string_view suffix = name.substr(last + 1);
    const bool is_version = suffix.starts_with('v') && parse_number<unsigned>(suffix.substr(1));
    if (!is_version && suffix != "ptsz" && suffix != "ptds") return name;
    name = name.substr(0, last);
  }
}

CallKind classify_call(std::string_view name) {
  return name == kUnnamedLaunch ? kKernelLaunch : look_up(kPatterns, name);
}

WaitKind wait_kind_of_call(std::string_view name) { return look_up(kWaitPatterns, name); }

bool free_waits_for_device(std::string_view name) {
  name = plain_call_name(name);
  return !name.ends_with("Async") && !name.ends_with("MemRelease");
}

MemoryKind memory_kind_of_call(std::string_view name) {
  return contains(name, "Host") ? MemoryKind::kPinned : MemoryKind::kDevice;
}

std::vector<CallKind> classify_calls(std::span<const std::string> strings) {
  std::vector<CallKind> kinds(strings.size());
  std::ranges::transform(strings, kinds.begin(), classify_call);
  return kinds;
}

}  // namespace warptrace
