#pragma once

#include <algorithm>
#include <map>

#include "analysis/report.h"
#include "support/sketch.h"

namespace warptrace {

constexpr Time kUs = kMicrosecond;
constexpr Time kMs = kMillisecond;

// Writes the trace that a simple machine would give for a program: each call takes 5 us, and work
// starts as soon as its stream and the events that it waits for allow.
class Program {
 public:
  Program() {
    sketch.rows().devices.push_back({.multiprocessors = 100,
                                     .threads_per_multiprocessor = 2048,
                                     .blocks_per_multiprocessor = 32,
                                     .registers_per_multiprocessor = 65536,
                                     .shared_bytes_per_multiprocessor = 100 << 10});
  }

  Work kernel(std::uint32_t blocks = 50, std::string_view name = "k") {
    return {.name = sketch.string(name),
            .grid_x = blocks,
            .grid_y = 1,
            .grid_z = 1,
            .block_x = 256,
            .block_y = 1,
            .block_z = 1,
            .registers = 32};
  }

  static Work upload(std::uint64_t bytes, MemoryKind from) {
    return {.bytes = bytes,
            .kind = WorkKind::kCopy,
            .direction = CopyDirection::kHostToDevice,
            .from = from};
  }

  Program& call(std::string_view name, Time length = 5 * kUs) {
    sketch.call(name, now, now + length, ++id_);
    now += length;
    return *this;
  }

  Program& run(const Work& work, Time length, std::uint32_t stream = 1) {
    const char* transfer = work.kind == WorkKind::kMemset ? "cudaMemsetAsync" : "cudaMemcpyAsync";
    call(work.kind == WorkKind::kKernel ? "cudaLaunchKernel" : transfer);
    const Time start = std::max(now, free_at[stream]) + kUs;
    free_at[stream] = start + length;
    sketch.operation(work, start, start + length, stream, id_);
    return *this;
  }

  Program& sync() {
    Time end = now;
    for (const auto& [stream, time] : free_at) end = std::max(end, time);
    return call("cudaDeviceSynchronize", end - now + 5 * kUs);
  }

  Program& order_by_event(std::uint32_t first, std::uint32_t second) {
    const auto row = [this](std::uint32_t id) { return sketch.stream({.device = 0, .id = id}); };
    call("cudaEventRecord").sketch.rows().event_records.push_back({id_, row(first), 1});
    call("cudaStreamWaitEvent")
        .sketch.rows()
        .waits.push_back({now, now, id_, row(second), 1, WaitKind::kStreamForEvent});
    free_at[second] = std::max(free_at[second], free_at[first]);
    return *this;
  }

  Report report() { return make_report(TraceView(trace_of(sketch))); }

  Sketch sketch;
  Time now = 0;
  std::map<std::uint32_t, Time> free_at;

 private:
  std::uint32_t id_ = 0;
};

}  // namespace warptrace
