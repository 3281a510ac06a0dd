// For each finding, a program that has its cause, and the same program with the fix applied.
//   causes FINDING [fixed]
#include <cuda_runtime.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common.h"

namespace {

constexpr unsigned long long kUs = kMs / 1000;

__global__ void touch(char* data, size_t bytes) {
  for (size_t at = (blockIdx.x * size_t{blockDim.x} + threadIdx.x) * 4096; at < bytes;
       at += size_t{gridDim.x} * blockDim.x * 4096) {
    ++data[at];
  }
}

template <int Variant>
__global__ void variant(int* out) {
  if (out != nullptr) *out = Variant;
}

void load(const auto& kernel) {
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

int multiprocessors() {
  int count = 0;
  CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

// One block for each SM, so that no rule takes the GPU for half empty.
void work(unsigned long long ns, cudaStream_t stream) {
  static const int kBlocks = multiprocessors();
  spin<<<kBlocks, 256, 0, stream>>>(ns);
}

void think(std::chrono::microseconds length) {
  const auto end = std::chrono::steady_clock::now() + length;
  while (std::chrono::steady_clock::now() < end) {
  }
}

char* device_memory(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

char* pinned_memory(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaMallocHost(&memory, bytes));
  return memory;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

void same_stream(bool fixed) {
  const std::array streams = {new_stream(), new_stream(), new_stream(), new_stream(), new_stream()};
  for (cudaStream_t own : streams) spin<<<2, 64, 0, fixed ? own : streams[0]>>>(6 * kMs);
}

void host_sync(bool fixed) {
  cudaStream_t stream = new_stream();
  for (int i = 0; i < 100; ++i) {
    think(std::chrono::microseconds(200));
    work(300 * kUs, stream);
    if (!fixed) CHECK(cudaStreamSynchronize(stream));
  }
}

void default_stream(bool fixed) {
  cudaStream_t other = nullptr;
  CHECK(cudaStreamCreateWithFlags(&other, fixed ? cudaStreamNonBlocking : cudaStreamDefault));
  for (int i = 0; i < 5; ++i) {
    spin<<<2, 64, 0, other>>>(3 * kMs);
    spin<<<2, 64>>>(3 * kMs);
  }
}

// The consumer needs only the producer's first kernel.
void event_wait(bool fixed) {
  cudaStream_t producer = new_stream();
  cudaStream_t consumer = new_stream();
  cudaEvent_t ready = new_event();
  spin<<<2, 64, 0, producer>>>(10 * kUs);
  if (fixed) CHECK(cudaEventRecord(ready, producer));
  spin<<<2, 64, 0, producer>>>(15 * kMs);
  if (!fixed) CHECK(cudaEventRecord(ready, producer));
  CHECK(cudaStreamWaitEvent(consumer, ready));
  spin<<<2, 64, 0, consumer>>>(15 * kMs);
}

void gpu_full(bool fixed) {
  const std::array streams = {new_stream(), new_stream()};
  const int blocks = fixed ? 2 : 80 * multiprocessors();
  for (cudaStream_t stream : streams) spin<<<blocks, 256, 0, stream>>>(kMs);
}

void pageable_copy(bool fixed) {
  constexpr size_t kBytes = 32 << 20;
  cudaStream_t stream = new_stream();
  std::vector<char> pageable(kBytes, 1);
  char* device = device_memory(kBytes);
  char* pinned = pinned_memory(kBytes);
  // It shows the machine's pinned bandwidth to the estimate.
  CHECK(cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyHostToDevice, stream));
  for (int i = 0; i < 10; ++i) {
    work(20 * kUs, stream);
    CHECK(cudaMemcpyAsync(device, fixed ? pinned : pageable.data(), kBytes, cudaMemcpyHostToDevice,
                          stream));
  }
  CHECK(cudaDeviceSynchronize());
}

void no_copy_overlap(bool fixed) {
  constexpr size_t kBytes = 32 << 20;
  constexpr size_t kChunks = 12;
  cudaStream_t compute = new_stream();
  cudaStream_t copies = fixed ? new_stream() : compute;
  cudaEvent_t arrived = new_event();
  char* device = device_memory(kChunks * kBytes);
  char* host = pinned_memory(kBytes);
  for (size_t i = 0; i < kChunks; ++i) {
    CHECK(cudaMemcpyAsync(device + i * kBytes, host, kBytes, cudaMemcpyHostToDevice, copies));
    if (fixed) CHECK(cudaEventRecord(arrived, copies));
    if (fixed) CHECK(cudaStreamWaitEvent(compute, arrived));
    work(2 * kMs, compute);
  }
}

void small_copies(bool fixed) {
  cudaStream_t stream = new_stream();
  char* device = device_memory(sizeof(double));
  double result = 0;
  for (int i = 0; i < 1000; ++i) {
    work(20 * kUs, stream);
    if (fixed) continue;
    CHECK(cudaMemcpyAsync(&result, device, sizeof result, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
}

void page_migration(bool fixed) {
  constexpr size_t kBytes = 256 << 20;
  cudaStream_t stream = new_stream();
  char* managed = nullptr;
  CHECK(cudaMallocManaged(&managed, kBytes));
  std::memset(managed, 1, kBytes);
#if CUDART_VERSION >= 13000
  if (fixed) CHECK(cudaMemPrefetchAsync(managed, kBytes, {cudaMemLocationTypeDevice}, 0, stream));
#else
  if (fixed) CHECK(cudaMemPrefetchAsync(managed, kBytes, 0, stream));
#endif
  touch<<<multiprocessors(), 256, 0, stream>>>(managed, kBytes);
}

void launch_bound(bool fixed) {
  cudaStream_t stream = new_stream();
  const auto step = [&] {
    for (int i = 0; i < 500; ++i) variant<0><<<1, 32, 0, stream>>>(nullptr);
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  if (fixed) {
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphUpload(executable, stream));
  }
  for (int i = 0; i < 20; ++i) fixed ? CHECK(cudaGraphLaunch(executable, stream)) : step();
}

void host_gaps(bool fixed) {
  cudaStream_t stream = new_stream();
  for (int i = 0; i < 10; ++i) {
    work(2 * kMs, stream);
    if (!fixed) think(std::chrono::milliseconds(6));
  }
}

void alloc_in_loop(bool fixed) {
  constexpr size_t kBytes = 256 << 20;
  cudaStream_t stream = new_stream();
  char* memory = device_memory(kBytes);
  for (int i = 0; i < 50; ++i) {
    work(300 * kUs, stream);
    if (fixed) continue;
    CHECK(cudaFree(memory));
    memory = device_memory(kBytes);
  }
}

void lazy_loading(bool fixed) {
  cudaStream_t stream = new_stream();
  [&]<int... Variant>(std::integer_sequence<int, Variant...>) {
    if (fixed) (load(variant<Variant + 1>), ...);
    work(10 * kUs, stream);
    (variant<Variant + 1><<<1, 32, 0, stream>>>(nullptr), ...);
  }(std::make_integer_sequence<int, 24>());
}

void small_grid(bool fixed) {
  const int blocks = fixed ? multiprocessors() : 2;
  spin<<<blocks, 256, 0, new_stream()>>>(20 * kMs / static_cast<unsigned>(blocks));
}

void low_occupancy(bool fixed) {
  spin<<<32 * multiprocessors(), 64, fixed ? 0 : 48 << 10, new_stream()>>>(kMs);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(bool)> programs = {{"same-stream", same_stream},
                                                          {"host-sync", host_sync},
                                                          {"default-stream", default_stream},
                                                          {"event-wait", event_wait},
                                                          {"gpu-full", gpu_full},
                                                          {"pageable-copy", pageable_copy},
                                                          {"no-copy-overlap", no_copy_overlap},
                                                          {"small-copies", small_copies},
                                                          {"page-migration", page_migration},
                                                          {"launch-bound", launch_bound},
                                                          {"host-gaps", host_gaps},
                                                          {"alloc-in-loop", alloc_in_loop},
                                                          {"lazy-loading", lazy_loading},
                                                          {"small-grid", small_grid},
                                                          {"low-occupancy", low_occupancy}};
  const auto program = programs.find(argc > 1 ? argv[1] : "");
  if (program == programs.end()) {
    std::fputs("usage: causes FINDING [fixed]\n", stderr);
    return 2;
  }
  load(spin);
  load(touch);
  load(variant<0>);
  program->second(argc > 2);
  CHECK(cudaDeviceSynchronize());
}
