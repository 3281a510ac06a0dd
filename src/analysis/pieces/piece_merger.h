#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/pieces/loop_sums.h"
#include "analysis/pieces/piece.h"

namespace warptrace {

// Makes the report on a recording from its pieces, of which it keeps only sums. Totals are exact.
class PieceMerger {
 public:
  PieceMerger(Selection selection, Depth depth, std::uint64_t memory_limit)
      : selection_(std::move(selection)), depth_(depth), outlines_(memory_limit) {}

  // In order.
  void add(const Piece& piece);
  // Of the tables so far, which grow with the names.
  std::size_t row_count() const { return totals_.row_count(); }
  ReportDraft finish() &&;

 private:
  void add_steps(const ReportDraft& draft, const Piece& piece);
  void add_memory(const MemorySummary& memory, std::uint64_t steps_before);
  void add_the_rest(Report& report);
  void notice_holes(const Piece& piece);

  Selection selection_;
  Depth depth_;
  Report merged_;
  std::uint64_t pieces_ = 0;
  TotalSums totals_;
  DeviceSums devices_;
  DeviceSums rank_devices_{true};
  RankOutlines outlines_;
  std::vector<RankStanding> standings_;
  TelemetrySums samples_;
  std::vector<LoopSums> loops_;
  FindingSums without_steps_;
  std::uint64_t operations_in_loops_ = 0;  // of the pieces that have steps
  std::uint64_t operations_without_steps_ = 0;
  StartUp so_far_;  // what the pieces have gone on, while a loop may yet begin
  std::map<std::string, std::uint64_t> processes_of_range_;
  bool has_work_ = false;
  bool has_left_out_work_since_ = false;
};

}  // namespace warptrace
