// One mode for each thing that the collector records beyond plain launches: features MODE
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtPayload.h>

#include <cstring>
#include <map>
#include <nvtx3/nvtx3.hpp>
#include <string>
#include <thread>
#include <vector>

#include "common.h"

namespace {

__global__ void touch(int* data) { ++data[(blockIdx.x * blockDim.x) + threadIdx.x]; }
__global__ void inside() {}
__global__ void outside() {}

constexpr size_t kBytes = size_t{4} << 20;

void finish() { CHECK(cudaDeviceSynchronize()); }

// 4 MiB migrate to the GPU and back.
void managed() {
  int* data = nullptr;
  CHECK(cudaMallocManaged(&data, kBytes));
  std::memset(data, 0, kBytes);
  touch<<<kBytes / sizeof(int) / 256, 256>>>(data);
  finish();
  size_t sum = 0;
  for (size_t i = 0; i < kBytes / sizeof(int); ++i) sum += static_cast<size_t>(data[i]);
  std::printf("%zu\n", sum);
}

// At most 12 MiB at once; one memset, three copies, and an event between two streams.
void memory() {
  char* first = nullptr;
  char* second = nullptr;
  char* pinned = nullptr;
  std::vector<char> pageable(kBytes);
  cudaStream_t producer = new_stream();
  cudaStream_t consumer = new_stream();
  cudaEvent_t ready = nullptr;
  CHECK(cudaEventCreate(&ready));
  CHECK(cudaMalloc(&first, 2 * kBytes));
  CHECK(cudaFree(first));
  CHECK(cudaMalloc(&first, kBytes));
  CHECK(cudaMallocAsync(&second, 2 * kBytes, producer));
  CHECK(cudaMallocHost(&pinned, kBytes));
  CHECK(cudaMemcpy(first, pageable.data(), kBytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemsetAsync(second, 0, kBytes, producer));
  CHECK(cudaMemcpyAsync(second, first, kBytes, cudaMemcpyDeviceToDevice, producer));
  CHECK(cudaEventRecord(ready, producer));
  CHECK(cudaStreamWaitEvent(consumer, ready));
  CHECK(cudaMemcpyAsync(pinned, second, kBytes, cudaMemcpyDeviceToHost, consumer));
  CHECK(cudaStreamSynchronize(consumer));
}

struct Solver {
  static constexpr const char* name = "solver";  // NOLINT(readability-identifier-naming)
};
struct Replay {
  static constexpr const char* message = "replay";  // NOLINT(readability-identifier-naming)
};

// A graph of 3 kernels, 2 of them captured in the range "layer", replayed 5 times in "replay".
void graph_ranges() {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  nvtxRangePushA("set-up");
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaEvent_t marker = nullptr;  // the collector looks at its stream, in mid-capture
  CHECK(cudaEventCreate(&marker));
  CHECK(cudaEventRecord(marker, stream));
  nvtxRangePushW(L"layer");
  spin<<<1, 32, 0, stream>>>(kMs);
  spin<<<1, 32, 0, stream>>>(kMs);
  nvtxRangePop();
  outside<<<1, 32, 0, stream>>>();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  nvtxRangePop();
  for (int i = 0; i < 5; ++i) {
    const nvtx3::scoped_range_in<Solver> range(nvtx3::registered_string_in<Solver>::get<Replay>());
    CHECK(cudaGraphLaunch(executable, stream));
  }
  finish();
}

// 30 of 70 kernels are launched in the range "wanted", and between the profiler calls.
void windows() {
  const auto launch_ten = [](void (*kernel)()) {
    for (int i = 0; i < 10; ++i) kernel<<<1, 32>>>();
  };
  launch_ten(outside);
  for (int round = 0; round < 3; ++round) {
    nvtxRangePushA("wanted");
    CHECK(cudaProfilerStart());
    launch_ten(inside);
    CHECK(cudaProfilerStop());
    nvtxRangePop();
    launch_ten(outside);
  }
  finish();
}

// For 2.5 s, 10 ms kernels from a queue that never drains. It prints how many have finished.
void steady() {
  std::vector<cudaEvent_t> done(4);
  for (cudaEvent_t& event : done) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (size_t launched = 0; launched < 250; ++launched) {
    cudaEvent_t event = done[launched % done.size()];
    if (launched >= done.size()) {
      CHECK(cudaEventSynchronize(event));
      std::printf("%zu\n", launched - done.size() + 1);
      std::fflush(stdout);
    }
    spin<<<1, 32>>>(10 * kMs);
    CHECK(cudaEventRecord(event));
  }
  finish();
}

// 2000 threads that launch one kernel each.
void short_threads() {
  finish();
  for (int i = 0; i < 2000; ++i) std::thread([] { inside<<<1, 32>>>(); }).join();
  finish();
}

void long_kernel() {
  spin<<<1, 32>>>(700 * kMs);
  finish();
}

void no_final_wait() { spin<<<1, 32>>>(20 * kMs); }

void reset() {
  for (int life = 0; life < 2; ++life) {
    inside<<<1, 32>>>();
    finish();
    CHECK(cudaDeviceReset());
  }
}

// 32 copies in one call, which the driver may merge into fewer.
void batched_copies() {
  constexpr size_t kCount = 32;
  constexpr size_t kEach = 4096;
  char* host = nullptr;
  char* device = nullptr;
  CHECK(cudaMallocHost(&host, 2 * kCount * kEach));
  CHECK(cudaMalloc(&device, 2 * kCount * kEach));
  std::vector<void*> to;
  std::vector<const void*> from;
  for (size_t index = 0; index < kCount; ++index) {
    to.push_back(device + 2 * index * kEach);
    from.push_back(host + 2 * index * kEach);
  }
  const std::vector<size_t> sizes(kCount, kEach);
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  size_t first = 0;
  CHECK(cudaMemcpyBatchAsync(to.data(), from.data(), sizes.data(), kCount, &attributes, &first, 1,
                             new_stream()));
  finish();
}

// Ranges that are named, opened and closed in the ways of NVTX's payload extension.
void payload_ranges() {
  struct Step {
    char flag;
    double loss;
    char name[16];
  };
  const nvtxPayloadSchemaEntry_t entries[] = {
      {0, NVTX_PAYLOAD_ENTRY_TYPE_CHAR, "flag"},
      {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, "loss"},
      {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "name", nullptr,
       16}};
  nvtxPayloadSchemaAttr_t schema{};
  schema.fieldMask =
      NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES;
  schema.entries = entries;
  schema.numEntries = 3;
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  const Step step = {1, 0.5, "pushed"};
  const nvtxPayloadData_t payload = {nvtxPayloadSchemaRegister(domain, &schema), sizeof step,
                                     &step};
  nvtxRangePushPayload(domain, &payload, 1);
  inside<<<1, 32>>>();
  nvtxRangePopPayload(domain, &payload, 1);
  outside<<<1, 32>>>();
  finish();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> modes = {{"managed", managed},
                                                   {"short-threads", short_threads},
                                                   {"memory", memory},
                                                   {"graph-ranges", graph_ranges},
                                                   {"windows", windows},
                                                   {"long-kernel", long_kernel},
                                                   {"no-final-wait", no_final_wait},
                                                   {"steady", steady},
                                                   {"reset", reset},
                                                   {"batched-copies", batched_copies},
                                                   {"payload-ranges", payload_ranges}};
  const auto mode = modes.find(argc > 1 ? argv[1] : "");
  if (mode == modes.end()) return 2;
  mode->second();
}
