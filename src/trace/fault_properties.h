// What `debug --crash` adds to a recording, as properties of the process. Never rename the keys.
#pragma once

#include <string_view>

namespace warptrace {

// Set, it has the collector check each launch.
constexpr const char* kCheckLaunchesVariable = "WARPTRACE_CHECK_LAUNCHES";

namespace property {

constexpr std::string_view kFaultError = "fault_error";  // the driver's number
constexpr std::string_view kFaultTime = "fault_time";
constexpr std::string_view kFaultCall = "fault_call";  // the call in which it was noticed

// For each launch that was not known to have ended well, followed by its correlation id.
constexpr std::string_view kSuspectKernel = "fault_kernel:";  // "" for a graph
constexpr std::string_view kSuspectRanges = "fault_ranges:";  // a line each, the outermost first
constexpr std::string_view kSuspectStack = "fault_stack:";    // as stack_to_text
constexpr std::string_view kSuspectPython = "fault_python:";

// Of a crash in host code.
constexpr std::string_view kCrashCode = "crash_code";
constexpr std::string_view kCrashStack = "crash_stack";

}  // namespace property
}  // namespace warptrace
