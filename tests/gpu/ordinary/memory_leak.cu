// Each step allocates a scratch buffer and forgets it: memory_leak STEPS MIB [pool].
#include <cstdlib>
#include <string>

#include "timing.h"

namespace {

constexpr int kCells = 1 << 24;

__global__ void diffuse(const float* from, float* to) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  to[at] = (from[at] + from[(at + 1) % kCells]) / 2;
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t bytes = std::stoul(argv[2]) << 20;
  float* cells = zeros(kCells);
  return run_timed(std::stoi(argv[1]), [&](int /*step*/) {
    float* scratch = nullptr;
    if (argc > 3) cudaMallocAsync(&scratch, bytes, nullptr);  // planted
    if (argc == 3) cudaMalloc(&scratch, bytes);               // planted
    if (scratch == nullptr) std::abort();
    diffuse<<<kCells / 256, 256>>>(cells, scratch);
    cudaMemcpy(cells, scratch, kCells * sizeof(float), cudaMemcpyDeviceToDevice);
  });
}
