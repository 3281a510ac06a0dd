#pragma once

#include <cstdint>
#include <vector>

#include "analysis/pieces/device_sums.h"
#include "analysis/pieces/finding_sums.h"
#include "analysis/report.h"
#include "analysis/total_sums.h"

namespace warptrace {

// Adds up one loop's steps over the pieces of a recording. A run may have several loops, as for
// training and for evaluation, each of which fills whole pieces.
class LoopSums {
 public:
  // `earlier` is all that lies before the piece, of which the draft must have steps.
  LoopSums(const ReportDraft& first, StartUp earlier);

  bool takes(const ReportDraft& draft) const;
  void add(const ReportDraft& draft, const TraceView& view);

  Time length() const { return length_; }
  std::uint64_t count() const { return loop_.steps.count; }

  // Sets the report's steps, and returns their findings. It needs the report's devices.
  Findings finish(Report& report);

 private:
  void sample_lengths(const Steps& steps);

  LoopSummary loop_;
  double kernels_per_step_;
  Index device_ = 0;
  Time length_ = 0;
  std::vector<Time> lengths_;  // of one step in `stride_`
  std::uint64_t stride_ = 1;
  std::uint64_t seen_ = 0;
  TotalSums totals_;
  DeviceSums devices_;
  FindingSums findings_;
  std::uint64_t device_steps_ = 0;
  decltype(CriticalPath::parts_in_steps) path_{};
};

}  // namespace warptrace
