// Four independent small simulations advance on one stream, after several set-up kernels.
#include <array>

#include "timing.h"

namespace {

constexpr int kBlocks = 16;
constexpr int kThreads = 256;

template <int kStage>
__global__ void prepare(float* state) {
  state[blockIdx.x * blockDim.x + threadIdx.x] += 0.01F * kStage;
}

__global__ void integrate(float* state) {
  float value = state[blockIdx.x * blockDim.x + threadIdx.x];
  for (int round = 0; round < 40000; ++round) value = 3.7F * value * (1 - value);
  state[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  std::array<float*, 4> members{};
  std::array<cudaStream_t, 4> streams{};
  for (std::size_t member = 0; member < members.size(); ++member) {
    members[member] = zeros(kBlocks * kThreads);
    if (fixed) cudaStreamCreate(&streams[member]);
    for (auto* stage : {prepare<1>, prepare<2>, prepare<3>, prepare<4>, prepare<5>})
      stage<<<kBlocks, kThreads>>>(members[member]);
  }
  return run_timed(200, [&](int /*step*/) {
    for (std::size_t member = 0; member < members.size(); ++member)
      integrate<<<kBlocks, kThreads, 0, streams[member]>>>(members[member]);  // planted
    cudaDeviceSynchronize();
  });
}
