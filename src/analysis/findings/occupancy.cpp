#include "analysis/findings/occupancy.h"

#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace warptrace {
namespace {

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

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

}  // namespace warptrace
