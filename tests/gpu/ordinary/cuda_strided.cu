// A stencil's threads walk down the columns of a grid that is stored by rows.
#include <utility>

#include "timing.h"

namespace {

constexpr unsigned kSide = 16384;

__global__ void relax(const float4* before, float4* after, bool along_rows) {
  constexpr unsigned kWidth = kSide / 4;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = along_rows ? thread / kWidth : thread % kSide;
  const unsigned column = along_rows ? thread % kWidth : thread / kSide;
  const float4 own = before[row * kWidth + column];
  const float4 below = before[(row + 1) % kSide * kWidth + column];
  after[row * kWidth + column] = {own.x + below.x, own.y + below.y, own.z + below.z,
                                  own.w + below.w};
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  auto* before = reinterpret_cast<float4*>(zeros(kSide * kSide));
  auto* after = reinterpret_cast<float4*>(zeros(kSide * kSide));
  return run_timed(200, [&](int /*step*/) {
    relax<<<kSide / 4 * kSide / 256, 256>>>(before, after, fixed);  // planted
    std::swap(before, after);
  });
}
