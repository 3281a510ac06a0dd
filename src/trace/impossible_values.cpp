#include "trace/impossible_values.h"

#include <algorithm>

#include "base/text.h"

namespace warptrace {
namespace {

// Each is well beyond any GPU, of any maker.
constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 46;
constexpr double kMaxBytesPerNanosecond = 100'000;
constexpr double kMaxThreadsPerBlock = 4096;
constexpr std::uint32_t kMaxRegisters = 1024;
constexpr std::uint32_t kMaxSharedBytes = 16 << 20;
constexpr std::uint64_t kMaxBatched = std::uint64_t{1} << 32;
constexpr std::int32_t kMaxOrdinal = 4096;

// Returns whether there was any.
bool discard_in(Work& work) {
  bool has_any = false;
  const auto discard_if = [&has_any](bool is_impossible, auto&... fields) {
    if (is_impossible) ((fields = 0), ...);
    has_any |= is_impossible;
  };
  discard_if(work.bytes > kMaxBytes, work.bytes);
  discard_if(work.batched > kMaxBatched, work.batched);
  discard_if(work.registers > kMaxRegisters, work.registers);
  discard_if(std::max(work.static_shared_bytes, work.dynamic_shared_bytes) > kMaxSharedBytes,
             work.static_shared_bytes, work.dynamic_shared_bytes);
  discard_if(std::max({work.grid_x, work.grid_y, work.grid_z}) == UINT32_MAX, work.grid_x,
             work.grid_y, work.grid_z);
  discard_if(threads_per_block(work) > kMaxThreadsPerBlock, work.block_x, work.block_y,
             work.block_z);
  return has_any;
}

// Some tools round times to microseconds.
bool is_too_fast(const Work& work, const Operation& operation) {
  return static_cast<double>(work.bytes) >
         kMaxBytesPerNanosecond * static_cast<double>(duration(operation) + 10 * kMicrosecond);
}

}  // namespace

void discard_impossible_values(TraceDraft& trace) {
  std::vector<bool> has_bad_size;
  for (Work& work : trace.works) has_bad_size.push_back(discard_in(work));
  std::vector<bool> has_bad_id;
  for (const Stream& stream : trace.streams) {
    const std::int32_t ordinal =
        trace.devices[static_cast<Index>(stream.device)].properties.ordinal;
    has_bad_id.push_back(stream.id == kNone || ordinal < kUnknown || ordinal > kMaxOrdinal);
  }
  std::uint64_t bad_sizes = 0;
  std::uint64_t bad_ids = 0;
  for (const Operation& operation : trace.operations) {
    if (Work& work = trace.works[operation.work]; is_too_fast(work, operation)) {
      work.bytes = 0;
      has_bad_size[operation.work] = true;
    }
    bad_sizes += has_bad_size[operation.work] ? 1U : 0U;
    bad_ids += has_bad_id[operation.stream] ? 1U : 0U;
  }
  constexpr std::string_view kFix = " The file is damaged: export or record it again.";
  if (bad_sizes > 0) {
    trace.add_notice("impossible-values",
                     concat("{count} operation(s) have a size or launch shape that no GPU allows, "
                            "which is treated as unknown.",
                            kFix),
                     bad_sizes);
  }
  if (bad_ids > 0) {
    trace.add_notice(
        "impossible-values",
        concat("{count} operation(s) have a GPU or stream number that cannot be one, so "
               "they may be shown in the wrong place.",
               kFix),
        bad_ids);
  }
}

}  // namespace warptrace
