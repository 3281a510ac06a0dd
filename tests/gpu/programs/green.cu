// Kernels that fill a green context of 16 SMs, and so a small part of the GPU.
#include <cuda.h>

#include "common.h"

#define DRIVER(name, ...) check_driver(driver_function<decltype(name)>(#name)(__VA_ARGS__), #name)

namespace {

template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion(name, &address, CUDA_VERSION, cudaEnableDefault));
  return reinterpret_cast<Function*>(address);
}

void check_driver(CUresult result, const char* call) {
  check(static_cast<cudaError_t>(result), call);
}

}  // namespace

int main() {
  constexpr unsigned kMultiprocessors = 16;
  spin<<<1, 32>>>(1);
  CHECK(cudaDeviceSynchronize());
  CUdevResource whole{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  CUstream stream = nullptr;
  DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0, kMultiprocessors);
  DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
  DRIVER(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuGreenCtxStreamCreate, &stream, context, CU_STREAM_NON_BLOCKING, 0);
  for (int round = 0; round < 10; ++round) spin<<<kMultiprocessors, 1024, 0, stream>>>(20 * kMs);
  CHECK(cudaStreamSynchronize(stream));
}
