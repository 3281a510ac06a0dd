// Kernels that follow each other on a stream, and that one kernel could replace. A trace does not
// show what data they share, so this goes by their classes, operators and lengths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/kernels/kernel_classes.h"

namespace warptrace {

struct FusibleGroup {
  enum class Sort : std::uint8_t {
    kAttention,
    kAttentionBackward,
    kUpdate,         // the same few kernels for one parameter after the other
    kForeachUpdate,  // a few kernels, each over all parameters
    kChain,          // of elementwise kernels
  };

  Sort sort = Sort::kChain;
  std::vector<Index> operations;
  std::size_t passes = 0;  // of an update: the kernels that touch each parameter
};

// `sequence` is one stream's kernels and copies in one step, in order. No operation is in two
// groups.
void find_fusible_groups(const Trace& trace, const KernelClasses& classes,
                         std::span<const Index> sequence, std::vector<FusibleGroup>& groups);

}  // namespace warptrace
