#pragma once

#include <string_view>

#include "trace/batch_builder.h"
#include "trace/trace_builder.h"

namespace warptrace {

// Draws one process's part of a tiny trace, a line per event.
class Sketch : public BatchBuilder {
 public:
  static constexpr std::uint32_t kMain = 100;  // the pid, and so the main thread

  explicit Sketch(SourceId source = 1) : BatchBuilder(source) {
    rows().identities.push_back({.pid = kMain, .host = string("box")});
  }

  Sketch& operation(const Work& what, Time start, Time end, std::uint32_t on_stream = 1,
                    std::uint32_t correlation = 0) {
    rows().operations.push_back({.start = start,
                                 .end = end,
                                 .correlation = correlation,
                                 .stream = stream({.device = device, .id = on_stream}),
                                 .work = work(what)});
    return *this;
  }

  Sketch& kernel(std::string_view name, Time start, Time end, std::uint32_t on_stream = 1,
                 std::uint32_t correlation = 0) {
    return operation({.name = string(name)}, start, end, on_stream, correlation);
  }

  Sketch& call(std::string_view name, Time start, Time end, std::uint32_t correlation,
               std::uint32_t tid = kMain) {
    rows().calls.push_back({.start = start,
                            .end = end,
                            .correlation = correlation,
                            .thread = thread(tid),
                            .name = string(name)});
    return *this;
  }

  Sketch& range(std::string_view name, Time start, Time end, std::uint32_t tid = kMain,
                RangeKind kind = RangeKind::kNested) {
    rows().ranges.push_back(
        {.start = start, .end = end, .thread = thread(tid), .name = string(name), .kind = kind});
    return *this;
  }

  Batch batch(bool last = true) {
    Batch taken;
    take(taken);
    taken.last = last;
    return taken;
  }

  std::int32_t device = 0;  // of the operations that follow
};

template <class... Sketches>
Trace trace_of(Sketches&... sketches) {
  TraceBuilder builder;
  for (Batch batch : {sketches.batch()...}) builder.add(batch);
  return std::move(builder).finish();
}

}  // namespace warptrace
