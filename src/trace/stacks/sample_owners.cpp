#include "trace/stacks/sample_owners.h"

#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace warptrace {
namespace {

// A pid means something only within one recording, which its host and its origin name.
using ProcessKey = std::tuple<StringId, Time, std::uint32_t>;

ProcessKey key_for(const Identity& source, std::uint32_t pid) {
  return {source.host, source.wall_origin, pid};
}

// By process. The first few operations mostly settle it.
std::vector<bool> programs_with_work(const TraceDraft& trace) {
  std::set<Index> undecided;
  for (const Stream& stream : trace.streams) {
    if (trace.processes[stream.process].identity.role == Role::kProgram)
      undecided.insert(stream.process);
  }
  std::vector<bool> has_work(trace.processes.size());
  for (const Operation& operation : trace.operations) {
    if (undecided.empty()) break;
    const Index process = trace.process_of(operation);
    if (has_work[process]) continue;
    has_work[process] = true;
    undecided.erase(process);
  }
  return has_work;
}

class SampleOwners {
 public:
  explicit SampleOwners(TraceDraft& trace) : trace_(trace), uses_gpu_(programs_with_work(trace)) {
    for (Index index = 0; index < trace.processes.size(); ++index) {
      const Identity& identity = trace.processes[index].identity;
      if (identity.role == Role::kProgram) traced_[key_for(identity, identity.pid)] = index;
    }
    for (Index index = 0; index < trace.threads.size(); ++index)
      threads_[{trace.threads[index].process, trace.threads[index].id}] = index;
    for (const StackSample& sample : trace.stack_samples)
      parents_.try_emplace(key_for(source_of(sample), sample.pid), sample.parent_pid);
  }

  Index thread_for(const StackSample& sample) {
    const auto [moved, is_new] = moved_.try_emplace({sample.thread, sample.pid}, sample.thread);
    const Index owner = is_new ? owner_of(sample) : kNone;
    if (owner == kNone) return moved->second;
    Thread thread = trace_.threads[sample.thread];
    thread.process = owner;
    const auto [entry, is_added] = threads_.try_emplace({owner, thread.id}, trace_.threads.size());
    if (is_added) trace_.threads.push_back(thread);
    return moved->second = entry->second;
  }

 private:
  const Identity& source_of(const StackSample& sample) const {
    return trace_.processes[trace_.process_of(sample)].identity;
  }

  Index owner_of(const StackSample& sample) const {
    constexpr int kMaxGenerations = 64;  // reused pids can make a circle
    const Identity& source = source_of(sample);
    if (source.role != Role::kRecorder) return kNone;
    ProcessKey key = key_for(source, sample.pid);
    Index nearest = kNone;
    for (int generation = 0; generation < kMaxGenerations; ++generation) {
      if (const auto traced = traced_.find(key); traced != traced_.end()) {
        if (uses_gpu_[traced->second]) return traced->second;
        if (nearest == kNone) nearest = traced->second;
      }
      const auto parent = parents_.find(key);
      if (parent == parents_.end()) break;
      key = key_for(source, parent->second);
    }
    return nearest;
  }

  TraceDraft& trace_;
  std::vector<bool> uses_gpu_;  // by process
  std::map<ProcessKey, Index> traced_;
  std::map<ProcessKey, std::uint32_t> parents_;
  std::map<std::pair<Index, std::uint64_t>, Index> threads_;  // by process and id
  std::map<std::pair<Index, std::uint32_t>, Index> moved_;    // by the recorder's thread and pid
};

}  // namespace

void assign_stack_samples(TraceDraft& trace) {
  if (trace.stack_samples.empty()) return;
  SampleOwners owners(trace);
  for (StackSample& sample : trace.stack_samples) sample.thread = owners.thread_for(sample);
}

}  // namespace warptrace
