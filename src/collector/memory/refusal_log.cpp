#include "collector/memory/refusal_log.h"

#include <algorithm>
#include <utility>

namespace warptrace {
namespace {

constexpr std::size_t kMaxPendingRefusals = std::size_t{1} << 16;

// These all take the size second.
constexpr std::string_view kSizedCalls[] = {
    "cudaMalloc",     "cudaMallocManaged", "cudaMallocAsync",  "cudaMallocFromPoolAsync",
    "cudaMallocHost", "cudaHostAlloc",     "cudaHostRegister", "cuMemCreate",
    "cuMemAlloc",     "cuMemAllocManaged", "cuMemAllocAsync",  "cuMemAllocFromPoolAsync",
    "cuMemAllocHost", "cuMemHostAlloc",    "cuMemHostRegister"};

}  // namespace

bool RefusalLog::is_about(const CallCatalog::Entry& call) {
  return call.kind == CallKind::kAllocate && std::ranges::count(kSizedCalls, call.name) > 0;
}

bool RefusalLog::is_refusal(const cupti::CallbackData& data) {
  return data.site == cupti::kApiExit && *data.result == kOutOfMemoryResult;
}

void RefusalLog::add(const CallCatalog::Entry& call, const cupti::CallbackData& data,
                     StackId stack) {
  const std::lock_guard lock(mutex_);
  // The driver's part of a runtime call has that call's id.
  if (std::exchange(last_correlation_, data.correlation) == data.correlation) return;
  if (entries_.size() == kMaxPendingRefusals) {
    ++dropped_;
    return;
  }
  entries_.push_back({{.time = clock_.now(),
                       .bytes = static_cast<const std::size_t*>(data.arguments)[1],
                       .correlation = data.correlation,
                       .stack = stack,
                       .kind = memory_kind_of_call(call.name)},
                      data.context_id});
}

void RefusalLog::drain(Outbox& outbox) {
  std::unique_lock lock(mutex_);
  const std::vector<Entry> entries = std::exchange(entries_, {});
  const std::uint64_t dropped = std::exchange(dropped_, 0);
  lock.unlock();
  outbox.count_dropped(dropped);
  for (auto [row, context] : entries) {
    row.stream = outbox.stream({.context = context, .id = kNone});
    outbox.rows().failed_allocations.push_back(row);
  }
}

}  // namespace warptrace
