#include "collector/collective_log.h"

#include <utility>

#include "trace/properties.h"

namespace warptrace {
namespace {

void add_collective_calls(const auto& calls, Outbox& outbox) {
  for (CollectiveCall call : calls) {
    call.thread = outbox.known_thread(call.thread);
    outbox.rows().collective_calls.push_back(call);
  }
}

}  // namespace

void CollectiveLog::enter(std::uint32_t tid, std::string_view function,
                          const NcclArguments& arguments) {
  const std::lock_guard lock(mutex_);
  std::optional<CollectiveCall> call = ledger_.enter(tid, function, arguments);
  if (!call) return;
  call->time = clock_.now();
  call->thread = tid;
  if (window_.admits_range(call->time, call->time)) return pending_.add(*call);
  if (missed_.size() == kMaxMissed) missed_.pop_front();
  missed_.push_back(*call);
}

void CollectiveLog::leave(const NcclArguments& arguments) {
  const std::lock_guard lock(mutex_);
  ledger_.describe_communicator(arguments);
}

void CollectiveLog::drain(Outbox& outbox) {
  add_collective_calls(pending_.take(outbox), outbox);
  const std::lock_guard lock(mutex_);
  if (std::string largest = ledger_.largest_communicator(); largest != described_)
    outbox.add_property(property::kLargestCommunicator, described_ = std::move(largest));
}

void CollectiveLog::describe(Outbox& outbox) {
  const std::lock_guard lock(mutex_);
  if (!described_.empty()) outbox.add_property(property::kLargestCommunicator, described_);
}

void CollectiveLog::drain_missed(Outbox& outbox) {
  const std::lock_guard lock(mutex_);
  add_collective_calls(std::exchange(missed_, {}), outbox);
}

}  // namespace warptrace
