// Video frames are uploaded from pageable memory and filtered.
#include <cstdlib>
#include <cstring>

#include "timing.h"

namespace {

constexpr int kPixels = 3840 * 2160;

__global__ void sharpen(const float* frame, float* result) {
  const int at = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (at > 0 && at < kPixels - 1) result[at] = 3 * frame[at] - frame[at - 1] - frame[at + 1];
}

__global__ void blend(const float* result, float* mean) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  mean[at] = 0.9F * mean[at] + 0.1F * result[at];
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::size_t kBytes = kPixels * sizeof(float);
  static float pageable[kPixels];
  float* source = pageable;
  if (is_fixed(argc, argv)) cudaMallocHost(&source, kBytes);
  std::memset(source, 1, kBytes);
  float* frame = zeros(kPixels);
  float* result = zeros(kPixels);
  float* mean = zeros(kPixels);
  return run_timed(150, [&](int /*step*/) {
    cudaMemcpy(frame, source, kBytes, cudaMemcpyHostToDevice);  // planted
    sharpen<<<kPixels / 256, 256>>>(frame, result);
    blend<<<kPixels / 256, 256>>>(result, mean);
  });
}
