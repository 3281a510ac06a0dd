#pragma once

#include <cstdint>
#include <string>

#include "base/error.h"
#include "trace/trace_builder.h"

namespace warptrace {

// Most of the machine's or the container's memory.
std::uint64_t default_memory_limit();

// Says "cannot read FILE: it needs over ... of memory".
class OverMemoryLimit : public Error {
 public:
  using Error::Error;
};

// The most memory that a whole command may take.
struct MemoryLimit {
  // How many times its events' size a command takes at its peak, with all that it derives from
  // them.
  static constexpr double kForReport = 2.3;
  static constexpr double kForTimeline = 3;

  std::uint64_t bytes = default_memory_limit();
  double times_events = kForReport;
  std::string advice;  // the fix of OverMemoryLimit

  std::uint64_t for_events() const;
  std::uint64_t for_page() const;  // for making an HTML file, beside the events
  [[noreturn]] void refuse(const std::string& file) const;
};

// Throws Error if WARPTRACE_MEMORY_MIB cannot be read.
MemoryLimit users_memory_limit(double times_events = MemoryLimit::kForReport);

// Refuses in good time what would otherwise get us, or someone else's job, killed.
class BoundedBuilder : public TraceBuilder {
 public:
  // Thrown by add(). No reader takes it for a fault of its file.
  struct Full : std::exception {};

  explicit BoundedBuilder(std::uint64_t most, const Trace& earlier = {})
      : TraceBuilder(earlier), most_(most) {}

  void add(Batch& batch) override {
    TraceBuilder::add(batch);
    if (bytes() > most_) throw Full();
  }

 private:
  std::uint64_t most_;
};

}  // namespace warptrace
