// A stand-in for libc10, which counts the reports that reach it.
#include "standin/linux/c10.h"

#include <atomic>

#include "standin/tool.h"

namespace {

std::atomic<std::size_t> reports = 0;

}  // namespace

void c10::reportMemoryUsageToProfiler(void* /*address*/, std::int64_t /*bytes*/,
                                      std::size_t /*live*/, std::size_t /*reserved*/,
                                      Device /*device*/) {
  ++reports;
}

void c10::reportOutOfMemoryToProfiler(std::int64_t /*bytes*/, std::size_t /*live*/,
                                      std::size_t /*reserved*/, Device /*device*/) {
  ++reports;
}

WARPTRACE_EXPORT std::size_t standin_reports() { return reports; }
