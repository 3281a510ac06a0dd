#pragma once

#include <optional>
#include <vector>

#include "analysis/findings/rule_context.h"

namespace warptrace {

// A fix that shortens or removes kernels, and what it saves once the host has to keep up.
class FasterKernels {
 public:
  explicit FasterKernels(const RuleContext& context) : instances(context), context_(context) {}

  // A new time of 0 removes it.
  void change(Index operation, Time new_time);

  // Whether the launches of removed kernels go too, with the host's work that led up to them.
  enum class Launches { kStay, kGo };

  // The finding with its saving, if that is at least `least_share` of the phase.
  std::optional<Finding> estimate_saving(Launches launches, Finding finding,
                                         double least_share = 0) const;

  Instances instances;

 private:
  const RuleContext& context_;
  std::vector<Time> new_times_;  // by operation; negative if unchanged
};

// A kernel's start and end, which no amount of work or fusion changes.
constexpr Time kEmptyKernelTime = 2 * kMicrosecond;

}  // namespace warptrace
