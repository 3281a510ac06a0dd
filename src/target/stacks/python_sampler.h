#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "trace/batch_builder.h"
#include "trace/spool.h"

namespace warptrace {

// Looks at the Python threads of all our descendants, from a thread of its own: their stacks, and
// whether they run or what they wait for. It only reads their memory, and never stops them.
// On Windows it takes no samples.
class PythonSampler {
 public:
  explicit PythonSampler(const CaptureSettings& settings);
  PythonSampler(const PythonSampler&) = delete;
  PythonSampler& operator=(const PythonSampler&) = delete;
  ~PythonSampler();

  // Those that use CUDA are looked at more often than the others.
  void set_traced(const std::vector<std::uint32_t>& pids);

  void set_paused(bool is_paused);

  // Adds the samples since the last call, and their frames.
  void drain(BatchBuilder& builder);

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

}  // namespace warptrace
