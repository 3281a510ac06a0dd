#include "analysis/findings/case.h"
#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

struct Occupancy {
  std::uint64_t blocks = 0;  // that fit on one SM
  double share = 1;          // of the SM's threads
  std::string limit;
};

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

Occupancy occupancy_of(const Work& work, const DeviceProperties& gpu) {
  constexpr std::uint64_t kWarp = 32;
  const std::uint64_t threads =
      round_up(std::uint64_t{work.block_x} * work.block_y * work.block_z, kWarp);
  if (threads == 0 || threads > gpu.threads_per_multiprocessor) return {};
  Occupancy least{.blocks = gpu.threads_per_multiprocessor / threads};
  const auto limit = [&](std::uint64_t available, std::uint64_t each, std::string resource) {
    if (available > 0 && each > 0 && available / each < least.blocks)
      least = {.blocks = available / each, .limit = std::move(resource)};
  };
  const std::uint64_t shared = std::uint64_t{work.static_shared_bytes} + work.dynamic_shared_bytes;
  limit(gpu.blocks_per_multiprocessor, 1, concat("its blocks of only ", threads, " threads"));
  limit(gpu.registers_per_multiprocessor, round_up(work.registers, 8) * threads,
        concat("its ", work.registers, " registers per thread"));
  limit(gpu.shared_bytes_per_multiprocessor, shared,
        concat("its ", format_bytes(shared), " of shared memory per block"));
  least.share = static_cast<double>(least.blocks * threads) / gpu.threads_per_multiprocessor;
  return least;
}

// Matrix and attention kernels trade occupancy for registers on purpose.
bool is_tuned(std::string_view name) {
  return std::ranges::any_of(
      std::array{"gemm", "cutlass", "cudnn", "xmma", "nvjet", "flash", "fmha", "Cijk"},
      [name](const char* mark) { return contains(name, mark); });
}

}  // namespace

// Whether more warps would hide latency is not in a trace, so the saving is unknown.
std::optional<Finding> low_occupancy(const Case& facts) {
  const Trace& trace = facts.trace;
  const auto gpu_of = [&](const Operation& kernel) {
    return trace.devices[trace.device_of(kernel)].properties;
  };
  const Evidence launches = dominant_launch(facts, [&](const Operation& kernel) {
    const Work& work = trace.work_of(kernel);
    const Occupancy occupancy = occupancy_of(work, gpu_of(kernel));

    return occupancy.blocks > 0 && occupancy.share <= 0.25 && !is_tuned(trace.text(work.name)) &&
           block_count(work) >
               static_cast<double>(occupancy.blocks * gpu_of(kernel).multiprocessors);
  });
  if (launches.count == 0) return std::nullopt;
  const Occupancy occupancy =
      occupancy_of(trace.work_of(*launches.operation), gpu_of(*launches.operation));
  return facts.locate(
      launches,
      {.id = "low-occupancy",
       .message =
           concat(facts.name_of(*launches.operation), " takes ", format_duration(launches.total),
                  " and can fill only ", static_cast<int>(100 * occupancy.share),
                  "% of an SM's threads, because of ", occupancy.limit),
       .fix = "Ease that limit, if Nsight Compute shows that the kernel waits on latency."});
}

}  // namespace warptrace
