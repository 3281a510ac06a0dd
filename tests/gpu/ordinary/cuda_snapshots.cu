// Heat spreads over a plate, and every 100th step writes the plate out as text.
#include <utility>
#include <vector>

#include "timing.h"

namespace {

constexpr int kSide = 8192;

__global__ void diffuse(const float* from, float* to) {
  const int at = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (at < kSide || at >= kSide * (kSide - 1)) return;
  to[at] = 0.25F * (from[at - 1] + from[at + 1] + from[at - kSide] + from[at + kSide]);
}

__global__ void heat_edge(float* plate) { plate[blockIdx.x * blockDim.x + threadIdx.x] = 100; }

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float* plate = zeros(kSide * kSide);
  float* next = zeros(kSide * kSide);
  std::vector<float> rows(std::size_t{32} * kSide);
  return run_timed(850, [&](int step) {
    heat_edge<<<kSide / 256, 256>>>(plate);
    diffuse<<<kSide * kSide / 256, 256>>>(plate, next);
    std::swap(plate, next);
    if (fixed || step % 100 != 99) return;
    cudaMemcpy(rows.data(), plate, rows.size() * sizeof(float), cudaMemcpyDeviceToHost);
    std::FILE* file = std::fopen("plate.txt", "w");
    if (file == nullptr) return;
    for (const float value : rows)
      std::fprintf(file, "%f\n", static_cast<double>(value));  // planted
    std::fclose(file);
  });
}
