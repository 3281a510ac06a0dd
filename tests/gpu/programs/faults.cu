// Programs that fault on the GPU, and healthy ones that checking each launch could break.
//   faults MODE
// Tests find the lines marked "fault: MODE" and "launch: MODE".
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cassert>
#include <cstdio>
#include <map>
#include <string>
#include <thread>

#include "common.h"

namespace {

__global__ void healthy(int* data) { data[threadIdx.x] = 1; }

__global__ void bad_node(int* data) {
  data[(1ULL << 40) + threadIdx.x] = 1;  // fault: graph
}

__global__ void read_misaligned(int* data) {
  data[0] =
      *reinterpret_cast<volatile int*>(reinterpret_cast<char*>(data) + 5);  // fault: misaligned
}

__global__ void check_index(int limit) {
  assert(threadIdx.x < limit);  // fault: assert
}

__device__ __forceinline__ void store(int* data, size_t at) {
  data[at] = 2;  // fault: inlined
}

__global__ void calls_helper(int* data) {
  if (blockIdx.x == 2) store(data, (1ULL << 40) + threadIdx.x);
}

__global__ void await_host(const volatile int* flag) {
  while (*flag == 0) {
  }
}

int* device_ints() {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, 4096));
  return data;
}

void replay(cudaStream_t stream, bool with_fault) {
  int* data = device_ints();
  cudaStream_t outside = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  healthy<<<1, 32, 0, outside>>>(data);
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  healthy<<<1, 32, 0, stream>>>(data);
  // Waiting for these two would end the capture with an error.
  healthy<<<1, 32, 0, outside>>>(data);
  std::thread([&] { healthy<<<1, 32, 0, outside>>>(data); }).join();
  if (with_fault) bad_node<<<2, 64, 0, stream>>>(data);
  healthy<<<1, 32, 0, stream>>>(data);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(executable, stream));  // launch: graph
}

// Waiting for the kernel without a limit would never return.
void handshake(cudaStream_t stream) {
  int* flag = nullptr;
  CHECK(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  await_host<<<1, 1, 0, stream>>>(flag);
  *static_cast<volatile int*>(flag) = 1;
}

void misaligned(cudaStream_t stream) {
  read_misaligned<<<1, 1, 0, stream>>>(device_ints());  // launch: misaligned
  CHECK(cudaGetLastError());
}

void failed_assert(cudaStream_t stream) {
  check_index<<<1, 8, 0, stream>>>(7);  // launch: assert
  CHECK(cudaGetLastError());
}

void inlined(cudaStream_t stream) {
  int* data = device_ints();
  nvtxRangePushA("update");
  healthy<<<1, 32, 0, stream>>>(data);
  calls_helper<<<4, 64, 0, stream>>>(data);  // launch: inlined
  nvtxRangePop();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(cudaStream_t)> modes = {
      {"graph", [](cudaStream_t stream) { replay(stream, true); }},
      {"misaligned", misaligned},
      {"assert", failed_assert},
      {"inlined", inlined},
      {"capture", [](cudaStream_t stream) { replay(stream, false); }},
      {"handshake", handshake}};
  const auto mode = modes.find(argc > 1 ? argv[1] : "");
  if (mode == modes.end()) {
    std::fputs("usage: faults MODE\n", stderr);
    return 2;
  }
  mode->second(new_stream());
  CHECK(cudaDeviceSynchronize());
}
