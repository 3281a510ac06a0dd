// Any bytes as the content of a .wtr chunk, which checksums keep the other fuzzer from reaching.
#include "trace/bytes.h"
#include "trace/payload.h"
#include "trace/trace_builder.h"
#include "use_trace.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warptrace;
  Batch batch;
  PayloadScratch scratch;
  try {
    decode_payload({reinterpret_cast<const char*>(data), size}, batch, scratch);
  } catch (const MalformedChunk&) {
    return 0;
  }
  // A few bytes can stand for millions of equal rows, which find nothing and take seconds.
  constexpr std::size_t kMaxRows = 2000;
  if (batch.event_count() + batch.streams.size() + batch.threads.size() + batch.works.size() +
          batch.running.size() + batch.open_ranges.size() >
      kMaxRows) {
    return -1;
  }
  TraceBuilder builder;
  builder.add(batch);
  use_trace(std::move(builder).finish());
  return 0;
}
