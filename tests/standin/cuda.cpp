// A stand-in for libcuda: one simulated GPU on which streams run side by side in real time.
//   STANDIN_DRIVER=12040    the CUDA version that the driver supports (default 13000)
//   STANDIN_FAULT=sums      the GPU adds wrongly;  =serial  it runs one kernel at a time;
//                =no-gpu    there is none;  =busy-host  the self-test's launches come 30 ms apart
//   STANDIN_DUMP=FILE       the GPU core dump that it writes, if asked for one
// A kernel whose name starts with "bad" uses an illegal address at the end of its time.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/file.h"
#include "base/library.h"
#include "base/pages.h"
#include "base/system.h"
#include "base/text.h"
#include "nvidia/driver.h"
#include "nvidia/launch_abi.h"
#include "standin/tool.h"

namespace {

using standin::GpuWork;
using warptrace::monotonic_time;
using warptrace::Time;
using Result = int;

struct Gpu {
  std::mutex mutex;
  std::map<std::uint32_t, Time> stream_ends;
  std::map<std::uint64_t, std::pair<warptrace::Pages, std::size_t>> memory;
  std::size_t allocated = 0;
  std::map<const void*, std::vector<char>> pinned;
  std::set<std::string> names;
  std::vector<GpuWork> captured;
  bool capturing = false;
  std::uint32_t last_stream = 12;
  std::atomic<Time> fault_time = warptrace::kForever;
};

Gpu& gpu() {
  static Gpu& instance = *new Gpu;
  return instance;
}

standin::Tool* tool = nullptr;

bool has_fault(std::string_view fault) { return warptrace::environment("STANDIN_FAULT") == fault; }

constexpr std::size_t kCapacity = std::size_t{8} << 30;
constexpr std::uint32_t kOutOfMemory = 2;
constexpr std::uint32_t kIllegalAddress = 700;
thread_local int capture_mode = 0;

bool has_faulted() {
  if (monotonic_time() < gpu().fault_time) return false;
  const std::string dump = warptrace::environment("STANDIN_DUMP");
  if (!dump.empty() && warptrace::environment("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") == "1") {
    warptrace::File(warptrace::environment("CUDA_COREDUMP_FILE"), warptrace::File::Mode::kWrite)
        .write(warptrace::read_file(dump));
  }
  return true;
}

// The life of one API call.
struct Call {
  explicit Call(const char* function, const void* arguments = &kNoArguments,
                const char* kernel = nullptr)
      : data{.function = function,
             .arguments = arguments,
             .result = &result,
             .kernel = kernel,
             .context = &gpu(),
             .context_id = 1,
             .correlation = tool != nullptr && tool->is_within_a_call() ? last_correlation.load()
                                                                        : ++last_correlation} {
    if (tool != nullptr) tool->call_begins(data);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    data.site = warptrace::cupti::kApiExit;
    if (tool != nullptr) tool->call_ends(data);
  }

  Result fail_after_a_fault() {
    return static_cast<Result>(result = has_faulted() ? kIllegalAddress : 0);
  }

  static constexpr std::array<void*, 2> kNoArguments{};
  static inline std::atomic<std::uint32_t> last_correlation = 1;
  std::uint32_t result = 0;
  warptrace::cupti::CallbackData data;
};

std::uint32_t id_of(const void* stream) {
  return stream == nullptr ? standin::kDefaultStream : *static_cast<const std::uint32_t*>(stream);
}

// `work` comes with its duration in `end`.
GpuWork schedule(GpuWork work, const Call& call) {
  static const bool serial = has_fault("serial");
  const std::lock_guard lock(gpu().mutex);
  Time& free_at = gpu().stream_ends[serial ? 0 : work.stream];
  work.correlation = call.data.correlation;
  work.start = std::max(free_at, monotonic_time());
  free_at = work.end += work.start;
  if (work.name != nullptr && std::string_view(work.name).starts_with("bad"))
    gpu().fault_time = std::min<Time>(gpu().fault_time, work.end);
  if (work.end >= gpu().fault_time) work.end = warptrace::kForever;
  return work;
}

void wait_for_gpu() {
  std::unique_lock lock(gpu().mutex);
  Time end = 0;
  for (const auto& [stream, free_at] : gpu().stream_ends) end = std::max(end, free_at);
  lock.unlock();
  warptrace::sleep_for(std::min<Time>(end, gpu().fault_time) - monotonic_time());
}

template <class T>
T* on_gpu(std::uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
T argument(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

void add_vectors(void** arguments) {
  const auto vector = [&](int index) {
    return on_gpu<float>(argument<std::uint64_t>(arguments, index));
  };
  std::transform(vector(0), vector(0) + argument<unsigned>(arguments, 3), vector(1), vector(2),
                 std::plus{});
  if (has_fault("sums")) vector(2)[5] += 1;
}

Result copy(const char* name, void* to, const void* from, std::size_t bytes, bool to_device) {
  const Call call(name);
  std::memcpy(to, from, bytes);
  const bool pinned = gpu().pinned.contains(to_device ? from : to);
  const GpuWork work = schedule({.kind = warptrace::cupti::Kind::kMemcpy,
                                 .stream = standin::kDefaultStream,
                                 .end = static_cast<Time>(bytes / (pinned ? 50 : 10)) + 1,
                                 .bytes = bytes,
                                 .to_device = to_device,
                                 .pinned = pinned},
                                call);
  if (tool != nullptr) tool->queued(work);
  warptrace::sleep_for(work.end - monotonic_time());
  return 0;
}

template <class T, class Value>
Result answer(T* out, Value value) {
  *out = value;
  return 0;
}

Result only_traced(const char* name) {
  const Call call(name);
  return 0;
}

}  // namespace

void standin_attach(standin::Tool* attached) { tool = attached; }

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose these names

WARPTRACE_EXPORT Result cuInit(unsigned /*flags*/) {
  if (has_fault("no-gpu")) return warptrace::cuda::kErrorNoDevice;
  const std::string injection = warptrace::environment("CUDA_INJECTION64_PATH");
  int (*initialize)() = nullptr;
  if (!injection.empty() && warptrace::Library(injection).bind(initialize, "InitializeInjection"))
    initialize();
  return 0;
}

WARPTRACE_EXPORT Result cuDriverGetVersion(int* version) {
  return answer(
      version,
      warptrace::parse_number<int>(warptrace::environment("STANDIN_DRIVER")).value_or(13000));
}
WARPTRACE_EXPORT Result cuGetErrorName(Result /*error*/, const char** name) {
  return answer(name, "CUDA_ERROR_UNKNOWN");
}
WARPTRACE_EXPORT Result cuGetErrorString(Result /*error*/, const char** text) {
  return answer(text, "unknown error");
}
WARPTRACE_EXPORT Result cuDeviceGetCount(int* count) { return answer(count, 1); }
WARPTRACE_EXPORT Result cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }
WARPTRACE_EXPORT Result cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return answer(bytes, kCapacity);
}
WARPTRACE_EXPORT Result cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  return answer(context, &gpu());
}
WARPTRACE_EXPORT Result cuDevicePrimaryCtxRelease_v2(int /*device*/) { return 0; }
WARPTRACE_EXPORT Result cuCtxSetCurrent(void* /*context*/) {
  return only_traced("cuCtxSetCurrent");
}
WARPTRACE_EXPORT Result cuModuleLoadData(void** module, const void* /*image*/) {
  return answer(module, &gpu());
}
WARPTRACE_EXPORT Result cuProfilerStart() { return only_traced("cuProfilerStart"); }
WARPTRACE_EXPORT Result cuProfilerStop() { return only_traced("cuProfilerStop"); }

WARPTRACE_EXPORT Result cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Stand-in GPU", static_cast<std::size_t>(size));
  return 0;
}

WARPTRACE_EXPORT Result cuDeviceGetUuid_v2(warptrace::cupti::Uuid* uuid, int /*device*/) {
  *uuid = {0xAB, 0xCD, 0xEF, 0x01, 0x23};
  return 0;
}

WARPTRACE_EXPORT Result cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  if (attribute == warptrace::cuda::kMultiprocessorCount) return answer(value, 4);
  return answer(value, attribute == warptrace::cuda::kComputeMajor ? 9 : 0);
}

WARPTRACE_EXPORT Result cuModuleGetFunction(const void** function, void* /*module*/,
                                            const char* name) {
  const std::lock_guard lock(gpu().mutex);
  return answer(function, gpu().names.emplace(name).first->c_str());
}

WARPTRACE_EXPORT Result cuStreamCreate(const void** stream, unsigned flags) {
  const auto entry = gpu().stream_ends.emplace(++gpu().last_stream, 0).first;
  if (tool != nullptr)
    tool->stream_created(entry->first, flags == warptrace::cuda::kStreamNonBlocking);
  return answer(stream, &entry->first);
}

WARPTRACE_EXPORT Result cuCtxSynchronize() {
  Call call("cuCtxSynchronize");
  wait_for_gpu();
  return call.fail_after_a_fault();
}

WARPTRACE_EXPORT Result cuStreamQuery(void* stream) {
  if (gpu().capturing && capture_mode != warptrace::cuda::kCaptureModeRelaxed) std::abort();
  if (has_faulted()) return kIllegalAddress;
  const std::lock_guard lock(gpu().mutex);
  const Time end = std::min<Time>(gpu().stream_ends[id_of(stream)], gpu().fault_time);
  return monotonic_time() < end || end == gpu().fault_time ? warptrace::cuda::kErrorNotReady : 0;
}

WARPTRACE_EXPORT Result cuStreamIsCapturing(void* /*stream*/, int* status) {
  return answer(status, gpu().capturing ? 1 : 0);
}

WARPTRACE_EXPORT Result cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, capture_mode);
  return 0;
}

WARPTRACE_EXPORT Result cuStreamSynchronize(void* /*stream*/) {
  Call call("cuStreamSynchronize");
  wait_for_gpu();
  return call.fail_after_a_fault();
}

WARPTRACE_EXPORT Result cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
  const std::pair arguments(address, bytes);
  Call call("cuMemAlloc_v2", &arguments);
  if (bytes > kCapacity - gpu().allocated) return static_cast<Result>(call.result = kOutOfMemory);
  warptrace::Pages block(bytes);
  *address = reinterpret_cast<std::uint64_t>(block.data());
  gpu().memory.try_emplace(*address, std::move(block), bytes);
  gpu().allocated += bytes;
  if (tool != nullptr) tool->allocated(call.data, *address, bytes, false);
  return 0;
}

WARPTRACE_EXPORT Result cuMemFree_v2(std::uint64_t address) {
  const Call call("cuMemFree_v2");
  const std::size_t bytes = gpu().memory.extract(address).mapped().second;
  gpu().allocated -= bytes;
  if (tool != nullptr) tool->allocated(call.data, address, bytes, true);
  return 0;
}

WARPTRACE_EXPORT Result cuMemAllocHost_v2(void** host, std::size_t bytes) {
  std::vector<char> block(bytes);
  *host = block.data();
  gpu().pinned.emplace(*host, std::move(block));
  return 0;
}

WARPTRACE_EXPORT Result cuMemFreeHost(void* host) { return gpu().pinned.erase(host) == 1 ? 0 : 1; }

WARPTRACE_EXPORT Result cuMemcpyHtoD_v2(std::uint64_t to, const void* from, std::size_t bytes) {
  return copy("cuMemcpyHtoD_v2", on_gpu<char>(to), from, bytes, true);
}

WARPTRACE_EXPORT Result cuMemcpyDtoH_v2(void* to, std::uint64_t from, std::size_t bytes) {
  return copy("cuMemcpyDtoH_v2", to, on_gpu<char>(from), bytes, false);
}

// Apart from the self-test's own two, a kernel runs for as many nanoseconds as its first argument.
WARPTRACE_EXPORT Result cuLaunchKernel(const char* function, unsigned /*grid_x*/,
                                       unsigned /*grid_y*/, unsigned /*grid_z*/,
                                       unsigned /*block_x*/, unsigned /*block_y*/,
                                       unsigned /*block_z*/, unsigned /*shared*/, void* stream,
                                       void** arguments, void** /*extra*/) {
  const warptrace::cuda::LaunchArguments given{.stream = stream};
  Call call("cuLaunchKernel", &given, function);
  if (const Result error = call.fail_after_a_fault()) return error;
  const std::string_view name = function;
  const bool is_quick = name == "selftest_add" || name == "selftest_empty";
  GpuWork work{.name = function,
               .stream = id_of(stream),
               .end = is_quick ? 1000 : argument<Time>(arguments, 0)};
  if (gpu().capturing) {
    work.graph_node = (std::uint64_t{1} << 32) + gpu().captured.size();
    gpu().captured.push_back(work);
    if (tool != nullptr) tool->node_created(work.graph_node, 0);
    return 0;
  }
  work = schedule(work, call);
  if (name == "selftest_add") add_vectors(arguments);
  if (name == "selftest_spin") {
    auto* times = on_gpu<Time>(argument<std::uint64_t>(arguments, 1));
    times[0] = work.start;
    times[1] = work.end;
    if (has_fault("busy-host")) warptrace::sleep_for(30 * warptrace::kMillisecond);
  }
  if (tool != nullptr) tool->queued(work);
  return 0;
}

// There is one graph, so these take no handles.
WARPTRACE_EXPORT Result cuStreamBeginCapture_v2() {
  gpu().capturing = true;
  return only_traced("cuStreamBeginCapture_v2");
}

WARPTRACE_EXPORT Result cuStreamEndCapture() {
  gpu().capturing = false;
  return only_traced("cuStreamEndCapture");
}

WARPTRACE_EXPORT Result cuGraphInstantiate() {
  for (GpuWork& node : gpu().captured) {
    const std::uint64_t original = node.graph_node;
    node.graph_node += std::uint64_t{1} << 32;
    if (tool == nullptr) continue;
    tool->node_created(node.graph_node, 0);
    tool->node_created(node.graph_node, original);
  }
  return 0;
}

WARPTRACE_EXPORT Result cuGraphLaunch() {
  const Call call("cuGraphLaunch");
  std::vector<GpuWork> nodes = gpu().captured;
  for (GpuWork& node : nodes) node = schedule(node, call);
  if (tool != nullptr) tool->graph_queued(nodes);
  return 0;
}

// NOLINTEND(readability-identifier-naming)
