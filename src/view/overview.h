#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/pieces/piece.h"

namespace warptrace {

// Makes a small trace that looks like a large one when it is seen whole. Time is divided into
// cells, and in each a stream has one block as long as it was busy, named after its longest
// operation. Samples are thinned to one in a cell.
class Overview {
 public:
  // `extent` counts from the origin.
  explicit Overview(Interval extent);

  void add(const Piece& piece);
  Trace finish() &&;

 private:
  struct Cell {
    Time start = 0;  // of its first work
    Time busy = 0;
    Time longest = 0;
    Index label = 0;
  };
  struct Lane {
    Coverage coverage;
    std::map<Time, Cell> cells;  // by number
  };

  void add_operations(const TraceView& own);
  void coarsen();
  Time cell_of(Time time) const { return (time - latest_.origin - extent_.start) / cell_length_; }

  Interval extent_;
  Time cell_length_;
  std::size_t cell_count_ = 0;
  std::vector<Lane> lanes_;  // by stream
  std::map<std::string, Index> labels_;
  std::map<std::pair<Time, Index>, Sample> samples_;  // by cell and stream
  Trace latest_;
};

}  // namespace warptrace
