#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/findings/findings.h"

namespace warptrace {

// Adds up the findings of a recording's pieces. A cause saves what it saves in all of them, and is
// described by the piece in which it costs most.
class FindingSums {
 public:
  // `span` is the piece's, from the trace's origin. `steps_before` are those of the earlier pieces.
  void add(const Findings& findings, Interval span, std::uint64_t steps_before);

  // Of a run or of steps that took `length`. `steps` is 0 if they are not about steps.
  Findings result(Time length, std::uint64_t steps) const;

 private:
  struct Sum {
    Finding costliest;
    Interval its_span;
    Time saving = 0;
    std::uint64_t count = 0;
    Time total = 0;
  };

  std::map<std::string, Sum> sums_;  // by id
  std::size_t pieces_ = 0;
  double weighted_error_ = 0;
  double weight_ = 0;
  std::optional<RestSummary> rest_;
};

}  // namespace warptrace
