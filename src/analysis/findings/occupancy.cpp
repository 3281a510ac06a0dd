// The hardware's rules for placing blocks, as NVIDIA's occupancy calculator has them.
// tests/nvidia/occupancy_test.cpp holds this against that.
#include "analysis/findings/occupancy.h"

#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

constexpr std::uint64_t kWarp = 32;
constexpr std::uint64_t kRegisterUnit = 256;  // a warp gets its registers in multiples of this

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

std::uint32_t capability_of(const DeviceProperties& gpu) {
  return 10 * gpu.compute_major + gpu.compute_minor;
}

// PyTorch's traces do not give it. 0 for an architecture that we do not know.
std::uint64_t max_blocks(const DeviceProperties& gpu) {
  if (gpu.blocks_per_multiprocessor != 0) return gpu.blocks_per_multiprocessor;
  const std::uint32_t capability = capability_of(gpu);
  if (gpu.compute_major == 3 || capability == 75 || (capability > 80 && capability < 89)) return 16;
  if (capability == 89 || capability == 101 || capability == 110 || gpu.compute_major == 12)
    return 24;
  return capability >= 50 && capability <= 103 ? 32 : 0;
}

// Each of an SM's sub-partitions has its own registers, and a warp lives in one of them.
std::uint64_t blocks_by_registers(const Work& work, const DeviceProperties& gpu,
                                  std::uint64_t warps) {
  const std::uint64_t partitions = capability_of(gpu) == 60 ? 2 : 4;
  const std::uint64_t per_warp = round_up(work.registers * kWarp, kRegisterUnit);
  return gpu.registers_per_multiprocessor / partitions / per_warp * partitions / warps;
}

// From Ampere on, the driver keeps 1 KiB of each block's for itself.
std::uint64_t allocated_shared_bytes(std::uint64_t asked, const DeviceProperties& gpu) {
  return gpu.compute_major >= 8 ? round_up(asked + 1024, 128) : round_up(asked, 256);
}

}  // namespace

Occupancy occupancy_of(const Work& work, const DeviceProperties& gpu) {
  const bool is_other_maker = gpu.warp_size != 0 && gpu.warp_size != kWarp;
  if (is_other_maker || threads_per_block(work) == 0 ||
      threads_per_block(work) > gpu.threads_per_multiprocessor)
    return {};
  const std::uint64_t threads =
      round_up(static_cast<std::uint64_t>(threads_per_block(work)), kWarp);
  Occupancy least{.blocks = gpu.threads_per_multiprocessor / threads};
  const auto limit = [&least](std::uint64_t blocks, std::string resource) {
    if (blocks < least.blocks) least = {.blocks = blocks, .limit = std::move(resource)};
  };
  if (max_blocks(gpu) > 0)
    limit(max_blocks(gpu), concat("its blocks of only ", threads, " threads"));
  if (gpu.registers_per_multiprocessor > 0 && work.registers > 0) {
    limit(blocks_by_registers(work, gpu, threads / kWarp),
          concat("its ", work.registers, " registers per thread"));
  }
  const std::uint64_t shared = std::uint64_t{work.static_shared_bytes} + work.dynamic_shared_bytes;
  if (gpu.shared_bytes_per_multiprocessor > 0 && shared > 0) {
    limit(gpu.shared_bytes_per_multiprocessor / allocated_shared_bytes(shared, gpu),
          concat("its ", format_bytes(shared), " of shared memory per block"));
  }
  least.threads = least.blocks * threads;
  return least;
}

}  // namespace warptrace
