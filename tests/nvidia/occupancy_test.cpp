// Holds our occupancy against NVIDIA's calculator, where its header is there.
#include "analysis/findings/occupancy.h"

#include <gtest/gtest.h>

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>

namespace warptrace {
namespace {

struct Multiprocessor {
  std::uint32_t major;
  std::uint32_t minor;
  std::uint32_t threads;
  std::uint32_t shared_kib;
};

constexpr Multiprocessor kMultiprocessors[] = {
    {5, 0, 2048, 64},   {5, 2, 2048, 96},   {6, 0, 2048, 64},   {6, 1, 2048, 96},
    {7, 0, 2048, 96},   {7, 5, 1024, 64},   {8, 0, 2048, 164},  {8, 6, 1536, 100},
    {8, 7, 1536, 164},  {8, 9, 1536, 100},  {9, 0, 2048, 228},  {10, 0, 2048, 228},
    {10, 3, 2048, 228}, {11, 0, 1536, 228}, {12, 0, 1536, 100}, {12, 1, 1536, 100}};

// Nothing for an architecture that is newer than the header, and 0 for a launch that would fail.
std::optional<int> nvidias_blocks(const Multiprocessor& sm, const Work& kernel) {
  cudaOccDeviceProp gpu;
  gpu.computeMajor = static_cast<int>(sm.major);
  gpu.computeMinor = static_cast<int>(sm.minor);
  gpu.maxThreadsPerBlock = 1024;
  gpu.maxThreadsPerMultiprocessor = static_cast<int>(sm.threads);
  gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
  gpu.warpSize = 32;
  gpu.numSms = 1;
  gpu.sharedMemPerBlock = 48 << 10;
  gpu.sharedMemPerMultiprocessor = std::size_t{sm.shared_kib} << 10;
  gpu.reservedSharedMemPerBlock = sm.major >= 8 ? 1024 : 0;
  gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor - gpu.reservedSharedMemPerBlock;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = 1024;
  function.numRegs = static_cast<int>(kernel.registers);
  function.sharedSizeBytes = kernel.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = kernel.dynamic_shared_bytes;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &gpu, &function, &state, static_cast<int>(kernel.block_x),
      kernel.dynamic_shared_bytes);
  return error == CUDA_OCC_SUCCESS ? std::optional(result.activeBlocksPerMultiprocessor)
                                   : std::nullopt;
}

std::vector<Work> launch_shapes() {
  std::vector<Work> shapes;
  for (const std::uint32_t threads :
       {1U, 32U, 33U, 64U, 96U, 128U, 160U, 192U, 250U, 320U, 512U, 736U, 1024U}) {
    for (std::uint32_t registers = 1; registers <= 255; registers += 7) {
      for (const std::uint32_t shared :
           {0U, 1U, 2049U, 6273U, 12288U, 20000U, 32513U, 49000U, 65000U, 116000U, 116736U}) {
        shapes.push_back({.block_x = threads,
                          .block_y = 1,
                          .block_z = 1,
                          .registers = registers,
                          .static_shared_bytes = shared % 100,
                          .dynamic_shared_bytes = shared - shared % 100});
      }
    }
  }
  return shapes;
}

TEST(Occupancy, EqualsNvidiasCalculator) {
  const std::vector<Work> shapes = launch_shapes();
  int compared = 0;
  for (const Multiprocessor& sm : kMultiprocessors) {
    const DeviceProperties gpu{.compute_major = sm.major,
                               .compute_minor = sm.minor,
                               .threads_per_multiprocessor = sm.threads,
                               .registers_per_multiprocessor = 65536,
                               .shared_bytes_per_multiprocessor = sm.shared_kib << 10};
    for (const Work& kernel : shapes) {
      const int blocks = nvidias_blocks(sm, kernel).value_or(0);
      if (blocks == 0) continue;  // no trace has such a launch
      ++compared;
      ASSERT_EQ(occupancy_of(kernel, gpu).blocks, blocks)
          << "sm_" << sm.major << sm.minor << ": " << kernel.block_x << " threads, "
          << kernel.registers << " registers, " << kernel.dynamic_shared_bytes << " bytes";
    }
  }
  EXPECT_GT(compared, 20'000);
}

}  // namespace
}  // namespace warptrace
#else
TEST(Occupancy, EqualsNvidiasCalculator) { GTEST_SKIP() << "it needs cuda_occupancy.h"; }
#endif
