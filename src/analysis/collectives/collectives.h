#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/kernels/kernel_classes.h"

namespace warptrace {

// One rank's part in a collective: a kernel that talks to other GPUs, with the calls that asked for
// it. Old recordings and other libraries than NCCL have no calls.
struct Collective {
  const Operation* kernel = nullptr;
  std::span<const CollectiveCall> calls;  // more than one if they were grouped
  std::uint64_t bytes = 0;                // of them all; those sent, if it also receives
  CollectiveKind kind = CollectiveKind::kUnspecified;
  std::uint8_t part = 0;     // counts the further kernels of a large group
  bool is_replayed = false;  // by a graph, so that its calls' numbers repeat

  // An empty call if it has none.
  const CollectiveCall& call() const;
};

// Whether no rank can finish before all have begun.
constexpr bool needs_all_ranks(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == kAllReduce || kind == kAllGather || kind == kReduceScatter || kind == kAllToAll ||
         kind == kSendReceive || kind == kUnspecified;
}

// "all-reduce", or else the kernel's name.
std::string name_of(const Trace& trace, const Collective& collective);

class Collectives {
 public:
  Collectives(const Trace& trace, const KernelClasses& classes);

  // Those among a stretch of the trace's operations, in that order.
  std::span<const Collective> among(std::span<const Operation> operations) const;
  // Those of Trace::running.
  std::span<const Collective> unfinished() const { return unfinished_; }

 private:
  class Linker;

  std::vector<CollectiveCall> calls_;  // by thread, so that a group's lie together
  std::vector<Collective> finished_;
  std::vector<Collective> unfinished_;
};

}  // namespace warptrace
