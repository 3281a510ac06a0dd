// The private line between the stand-in driver and the stand-in CUPTI.
#pragma once

#include <cstdint>
#include <vector>

#include "base/export.h"
#include "nvidia/cupti_abi.h"

namespace standin {

// Times are the monotonic clock's. The simulated GPU knows at launch when work will end.
struct GpuWork {
  warptrace::cupti::Kind kind = warptrace::cupti::Kind::kConcurrentKernel;
  const char* name = nullptr;
  std::uint32_t stream = 0;
  std::uint32_t correlation = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::uint64_t bytes = 0;
  bool to_device = false;
  bool pinned = false;
  std::uint64_t graph_node = 0;
};

class Tool {
 public:
  virtual ~Tool() = default;
  virtual bool is_within_a_call() const = 0;
  virtual void call_begins(const warptrace::cupti::CallbackData& call) = 0;
  virtual void call_ends(const warptrace::cupti::CallbackData& call) = 0;
  virtual void queued(const GpuWork& work) = 0;
  virtual void graph_queued(const std::vector<GpuWork>& nodes) = 0;
  virtual void node_created(std::uint64_t id, std::uint64_t copy_of) = 0;
  virtual void stream_created(std::uint32_t id, bool non_blocking) = 0;
  virtual void allocated(const warptrace::cupti::CallbackData& call, std::uint64_t address,
                         std::uint64_t bytes, bool released) = 0;
};

constexpr std::uint32_t kDefaultStream = 7;

}  // namespace standin

WARPTRACE_EXPORT void standin_attach(standin::Tool* tool);
