#include "analysis/collectives/collectives.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/derived/dependencies.h"
#include "analysis/names.h"
#include "base/text.h"

namespace warptrace {
namespace {

using CallGroup = std::span<const CollectiveCall>;

// Sends and receives with more peers than a pipeline has neighbours are an all-to-all.
CollectiveKind kind_of_messages(CallGroup calls) {
  std::set<std::int32_t> peers;
  bool is_mixed = false;
  for (const CollectiveCall& call : calls) {
    peers.insert(call.peer);
    is_mixed |= call.kind != calls.front().kind;
  }
  if (!is_mixed) return calls.front().kind;
  const bool has_itself = calls.front().rank != kUnknown && peers.contains(calls.front().rank);
  return peers.size() > 2 || has_itself ? CollectiveKind::kAllToAll : CollectiveKind::kSendReceive;
}

void describe_by_calls(Collective& collective, CallGroup calls) {
  const CollectiveCall& first = calls.front();
  // One thread that calls for each of its GPUs makes one group of them all.
  const bool is_for_several_gpus = first.rank == kUnknown && first.sequence == 0 && first.size > 1;
  if (is_for_several_gpus && !has_one_peer(first.kind)) calls = calls.first(1);
  collective.calls = calls;
  if (first.kind != CollectiveKind::kUnspecified)
    collective.kind = has_one_peer(first.kind) ? kind_of_messages(calls) : first.kind;
  if (collective.part > 0 || (is_for_several_gpus && calls.size() > 1)) return;
  for (const CollectiveCall& call : calls) {
    if (call.kind != CollectiveKind::kReceive || collective.kind == CollectiveKind::kReceive)
      accumulate(collective.bytes, call.bytes);
  }
}

}  // namespace

// Finds the calls behind each of NCCL's kernels, which it must be given in the order of their
// launches.
class Collectives::Linker {
 public:
  Linker(const Trace& trace, const std::vector<CollectiveCall>& calls)
      : trace_(trace), by_thread_(trace.threads.size()), by_process_(trace.processes.size()) {
    for (const CollectiveCall& call : calls) {
      std::vector<CallGroup>& own = by_thread_[call.thread];
      if (call.correlation != 0) {
        by_correlation_[{trace.process_of(call), call.correlation}] = {&call, 1};
      } else if (call.joins_group && !own.empty() && std::to_address(own.back().end()) == &call) {
        own.back() = {own.back().data(), own.back().size() + 1};
      } else {
        own.emplace_back(&call, 1);
      }
    }
    for (Index thread = 0; thread < by_thread_.size(); ++thread)
      std::ranges::copy(by_thread_[thread],
                        std::back_inserter(by_process_[trace.threads[thread].process]));
    for (std::vector<CallGroup>& groups : by_process_)
      std::ranges::stable_sort(groups, {}, time_of);
    for (const GraphNode& node : trace.graph_nodes) {
      const auto original = by_node_.find({trace.process_of(node), node.copy_of});
      CallGroup group = original == by_node_.end() ? CallGroup() : original->second;
      if (node.copy_of == 0) group = last_before(by_thread_[node.thread], node.time);
      if (!group.empty()) by_node_[{trace.process_of(node), node.id}] = group;
    }
  }

  void link(Collective& collective) {
    const Operation& kernel = *collective.kernel;
    collective.is_replayed = trace_.work_of(kernel).graph_node != 0;
    const CallGroup group = group_behind(kernel);
    if (group.empty()) return;
    const Time launched = issue_time(trace_, kernel);
    Claim& last = last_claims_[{trace_.process_of(kernel), trace_.device_of(kernel)}];
    const bool is_taken =
        last.group == group.data() && (!collective.is_replayed || last.launched == launched);
    // Any later, it belongs to a call that is not in the trace.
    constexpr Time kLongestGroupLaunch = kMillisecond;
    if (is_taken && (launched - last.launched > kLongestGroupLaunch || last.part == UINT8_MAX))
      return;
    collective.part = is_taken ? static_cast<std::uint8_t>(last.part + 1) : 0;
    last = {group.data(), launched, collective.part};
    describe_by_calls(collective, group);
  }

 private:
  struct Claim {
    const CollectiveCall* group = nullptr;
    Time launched = 0;
    std::uint8_t part = 0;
  };
  using GroupById = std::map<std::pair<Index, std::uint64_t>, CallGroup>;  // with the process

  static Time time_of(CallGroup group) { return group.front().time; }

  static CallGroup last_before(const std::vector<CallGroup>& groups, Time time) {
    const auto next = std::ranges::upper_bound(groups, time, {}, time_of);
    return next == groups.begin() ? CallGroup() : *std::prev(next);
  }

  CallGroup group_behind(const Operation& kernel) const {
    const Index process = trace_.process_of(kernel);
    const auto look_up = [process](const GroupById& groups, std::uint64_t id) {
      const auto found = groups.find({process, id});
      return found == groups.end() ? CallGroup() : found->second;
    };
    if (const std::uint64_t node = trace_.work_of(kernel).graph_node)
      return look_up(by_node_, node);
    if (const CallGroup named = look_up(by_correlation_, kernel.correlation); !named.empty())
      return named;
    if (kernel.call == kNone) return {};
    // A communicator that does not block launches from a thread of NCCL's own.
    const Call& launch = trace_.calls[kernel.call];
    const std::vector<CallGroup>& own = by_thread_[launch.thread];
    return last_before(own.empty() ? by_process_[process] : own, launch.start);
  }

  const Trace& trace_;
  std::vector<std::vector<CallGroup>> by_thread_;
  std::vector<std::vector<CallGroup>> by_process_;
  GroupById by_correlation_;
  GroupById by_node_;
  std::map<std::pair<Index, Index>, Claim> last_claims_;  // by process and device
};

const CollectiveCall& Collective::call() const {
  static constexpr CollectiveCall kNoCall;
  return calls.empty() ? kNoCall : calls.front();
}

std::string name_of(const Trace& trace, const Collective& collective) {
  const std::string_view known = name_of(collective.kind);
  if (!known.empty()) return std::string(known);
  const std::string label = label_of(trace, trace.work_of(*collective.kernel));
  return label.substr(0, label.find('<'));
}

Collectives::Collectives(const Trace& trace, const KernelClasses& classes) {
  if (!classes.may_have(
          [](const KernelKind& kind) { return kind.its_class == KernelClass::kCommunication; }))
    return;
  std::map<StringId, CollectiveKind> kind_of_name;
  const auto gather = [&](const auto& operations, std::vector<Collective>& rows) {
    for (const Operation& kernel : operations) {
      if (!classes.communicates(kernel)) continue;
      const StringId name = trace.work_of(kernel).name;
      const auto [kind, is_new] = kind_of_name.try_emplace(name);
      if (is_new) kind->second = collective_of_kernel(trace.text(name)).value_or(CollectiveKind());
      rows.push_back({.kernel = &kernel, .kind = kind->second});
    }
  };
  gather(trace.operations, finished_);
  gather(trace.running, unfinished_);

  calls_.assign(trace.collective_calls.begin(), trace.collective_calls.end());
  std::ranges::stable_sort(calls_, {}, &CollectiveCall::thread);
  std::vector<Collective*> by_launch;
  for (std::vector<Collective>* rows : {&finished_, &unfinished_}) {
    for (Collective& row : *rows) {
      if (contains(trace.text(trace.work_of(*row.kernel).name), "ccl")) by_launch.push_back(&row);
    }
  }
  std::ranges::stable_sort(by_launch, {},
                           [&](const Collective* row) { return issue_time(trace, *row->kernel); });
  Linker linker(trace, calls_);
  for (Collective* row : by_launch) linker.link(*row);
}

std::span<const Collective> Collectives::among(std::span<const Operation> operations) const {
  return {std::ranges::lower_bound(finished_, operations.data(), {}, &Collective::kernel),
          std::ranges::lower_bound(finished_, operations.data() + operations.size(), {},
                                   &Collective::kernel)};
}

}  // namespace warptrace
