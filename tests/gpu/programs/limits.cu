// Kernels with known limits: limits ROUNDS
#include <cublas_v2.h>

#include "common.h"

namespace {

constexpr unsigned kSide = 16384;
constexpr unsigned kCount = kSide * kSide;

__global__ void copy(const float4* from, float4* to) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  to[at] = from[at];
}

template <class Real>
__device__ void multiply_and_add(Real* values, int rounds) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  Real a = values[at];
  Real b = a + 1;
#pragma unroll 32
  for (int round = 0; round < rounds; ++round) {
    a = a * a + b;
    b = b * b + b;
  }
  values[at] = a + b;
}

__global__ void fma_loop(float* values) { multiply_and_add(values, 4096); }
__global__ void fp64_loop(double* values) { multiply_and_add(values, 2048); }
__global__ void tiny_grid(float* values) { multiply_and_add(values, 1 << 18); }

// Neighbouring threads are a row apart.
__global__ void uncoalesced(const float* from, float* to) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  to[at % kSide * kSide + at / kSide] = from[at];
}

}  // namespace

int main(int /*argc*/, char** argv) {
  constexpr int kProductSide = 8192;
  float* from = nullptr;
  float* to = nullptr;
  CHECK(cudaMalloc(&from, kCount * sizeof(float)));
  CHECK(cudaMalloc(&to, kCount * sizeof(float)));
  CHECK(cudaMemset(from, 0x3C, kCount * sizeof(float)));
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  const float one = 1;
  const float zero = 0;
  // Some are shorter than a sample, so each runs several times in a row.
  const auto repeat = [](const auto& launch) {
    for (int time = 0; time < 4; ++time) launch();
  };
  for (long round = std::strtol(argv[1], nullptr, 10); round > 0; --round) {
    repeat([&] {
      copy<<<kCount / 4 / 256, 256>>>(reinterpret_cast<float4*>(from),
                                      reinterpret_cast<float4*>(to));
    });
    repeat([&] {
      cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, kProductSide, kProductSide, kProductSide, &one,
                   from, CUDA_R_16BF, kProductSide, from, CUDA_R_16BF, kProductSide, &zero, to,
                   CUDA_R_16BF, kProductSide, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    });
    repeat([&] { fma_loop<<<1 << 14, 256>>>(to); });
    repeat([&] { fp64_loop<<<1 << 14, 256>>>(reinterpret_cast<double*>(to)); });
    uncoalesced<<<kCount / 256, 256>>>(from, to);
    repeat([&] { tiny_grid<<<4, 256>>>(to); });
  }
  CHECK(cudaDeviceSynchronize());
}
