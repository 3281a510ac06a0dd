// The arguments of the driver's launch calls, as CUPTI's callbacks show them.
#pragma once

#include <array>
#include <cstdint>

namespace warptrace::cuda {

constexpr int kErrorNotReady = 600;
constexpr int kCaptureModeRelaxed = 2;

// Of cuLaunchKernel and cuLaunchCooperativeKernel.
struct LaunchArguments {
  void* function;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  void* stream;
};

// What cuLaunchKernelEx's first argument points to.
struct LaunchConfig {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  void* stream;
};

struct GraphLaunchArguments {
  void* graph;
  void* stream;
};

}  // namespace warptrace::cuda
