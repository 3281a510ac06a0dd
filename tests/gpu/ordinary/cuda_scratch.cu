// Each step of a particle simulation allocates and frees its forces.
#include "timing.h"

namespace {

constexpr int kParticles = 1 << 25;

__global__ void find_forces(const float* positions, float* forces) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  forces[at] = sinf(positions[(at + 1) % kParticles] - positions[at]);
}

__global__ void move(float* positions, const float* forces) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  positions[at] += 0.01F * forces[at];
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float* positions = zeros(kParticles);
  float* forces = fixed ? zeros(kParticles) : nullptr;
  return run_timed(300, [&](int /*step*/) {
    if (!fixed) cudaMalloc(&forces, kParticles * sizeof(float));  // planted
    find_forces<<<kParticles / 256, 256>>>(positions, forces);
    move<<<kParticles / 256, 256>>>(positions, forces);
    if (!fixed) cudaFree(forces);  // planted
  });
}
