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
    {"StreamEndCapture", kEndCapture},
    {"Memcpy*", kCopy},
    {"MemPrefetch*", kCopy},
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
    {"Free*", kFree},
    {"MemFree*", kFree},
    {"HostFree", kFree},
    {"*HostUnregister", kFree},
    {"MemRelease", kFree},
    {"MemUnmap", kFree},
    {"ModuleLoad*", kModuleLoad},
    {"LibraryLoad*", kModuleLoad},
};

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
  if (name == kUnnamedLaunch) return kKernelLaunch;
  name = plain_call_name(name);
  for (const std::string_view prefix : {"__cuda", "cuda", "cu", "hip"}) {
    if (!name.starts_with(prefix)) continue;
    for (const auto& [pattern, kind] : kPatterns) {
      if (matches_wildcard(name.substr(prefix.size()), pattern)) return kind;
    }
    break;
  }
  return kOther;
}

std::vector<CallKind> classify_calls(const std::vector<std::string>& strings) {
  std::vector<CallKind> kinds(strings.size());
  std::ranges::transform(strings, kinds.begin(), classify_call);
  return kinds;
}

}  // namespace warptrace
