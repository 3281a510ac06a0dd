// Samples one GPU's hardware counters. It needs no context, counts the work of all processes, and
// leaves the GPU's clocks alone.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/nanoseconds.h"
#include "nvidia/driver.h"
#include "nvidia/pm_library.h"

namespace warptrace::pm {

class Session {
 public:
  // Starts sampling. Throws Error with the cause and the fix.
  Session(const Profiler& profiler, const cuda::Driver& driver, int device,
          std::span<const Wish> wishes, Time interval);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { release(); }

  // Which wish each of a sample's values belongs to.
  const std::vector<std::size_t>& wishes() const { return pass_.wishes; }

  // Its times are on the clock that CUPTI was given.
  using TakeSample = std::function<void(Time start, Time end, std::span<const double> values)>;
  // Passes on the samples since the last call. Returns false if some were lost. Throws Error.
  bool read(const TakeSample& take);

 private:
  void start();
  void release();
  void make_room();
  void evaluate(const TakeSample& take);

  const Profiler& profiler_;
  std::size_t device_;
  Time interval_;
  Bytes availability_;
  OnePass pass_;
  Handle evaluator_ = nullptr;
  SetConfig config_;
  Handle session_ = nullptr;
  Bytes data_;
  Time last_read_ = 0;
  bool is_first_sample_ = true;
};

}  // namespace warptrace::pm
