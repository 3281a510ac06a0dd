#include "collector/memory/refusal_log.h"

#include <algorithm>

namespace warptrace {
namespace {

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
  // The driver's part of a runtime call has that call's id.
  if (last_correlation_.exchange(data.correlation) == data.correlation) return;
  entries_.add({{.time = clock_.now(),
                 .bytes = static_cast<const std::size_t*>(data.arguments)[1],
                 .correlation = data.correlation,
                 .stack = stack,
                 .kind = memory_kind_of_call(call.name)},
                data.context_id});
}

void RefusalLog::drain(Outbox& outbox) {
  for (auto [row, context] : entries_.take(outbox)) {
    row.stream = outbox.stream({.context = context, .id = kNone});
    outbox.rows().failed_allocations.push_back(row);
  }
}

}  // namespace warptrace
