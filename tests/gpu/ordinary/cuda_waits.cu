// A wave solver waits for the GPU after every kernel, as left-over error checking does.
#include "timing.h"

namespace {

constexpr int kPoints = 1 << 22;

__global__ void accelerate(const float* heights, float* speeds) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  speeds[at] += 0.1F * (heights[(at + 1) % kPoints] - heights[at]);
}

__global__ void rise(float* heights, const float* speeds) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  heights[at] += 0.1F * speeds[at];
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float* heights = zeros(kPoints);
  float* speeds = zeros(kPoints);
  return run_timed(4000, [&](int /*step*/) {
    accelerate<<<kPoints / 256, 256>>>(heights, speeds);
    if (!fixed) cudaDeviceSynchronize();  // planted
    rise<<<kPoints / 256, 256>>>(heights, speeds);
    if (!fixed) cudaDeviceSynchronize();  // planted
  });
}
