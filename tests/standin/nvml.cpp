// A stand-in for libnvidia-ml.
//   STANDIN_GPUS=61,120    the GPUs' compute capabilities (default 90)
//   STANDIN_NVML=WORD,...  broken: it does not start; old: no GPM, energy or newer structs;
//                          throttled: at half its clock; lose: GPU 1 goes after 5 readings;
//                          stuck: PCIe readings take a minute; shuffled: CUDA's GPU comes last;
//                          mig: only its two instances tell memory and processes; mps: it has a
//                          client; unified: as a DGX Spark, no memory and no power limit
#include <array>
#include <atomic>
#include <cstring>
#include <vector>

#include "base/system.h"
#include "base/text.h"
#include "nvidia/nvml_abi.h"
#include "standin/tool.h"

using namespace warptrace::nvml;

namespace {

std::vector<int>& gpus() {
  static std::vector<int> capabilities = [] {
    std::vector<int> listed;
    const std::string list = warptrace::environment("STANDIN_GPUS");
    for (const std::string_view entry : warptrace::split(list, ',')) {
      listed.push_back(warptrace::parse_number<int>(entry).value_or(0));
    }
    return listed.empty() ? std::vector{90} : listed;
  }();
  return capabilities;
}

bool is(std::string_view word) {
  return warptrace::contains(warptrace::environment("STANDIN_NVML"), word);
}

unsigned index_of(const int* device) { return static_cast<unsigned>(device - gpus().data()); }

std::atomic<unsigned> readings_of_second = 0;

constexpr std::array<int, 2> kInstances{};

bool is_instance(const int* device) {
  return device == &kInstances.front() || device == &kInstances.back();
}
bool needs_privileges(const int* device) { return is("mig") && !is_instance(device); }

template <class Value>
Status answer(const int* device, Value* out, Value value, bool is_supported = true) {
  if (is("lose") && index_of(device) == 1 && readings_of_second > 5) return Status::kGpuIsLost;
  if (!is_supported) return Status::kNotSupported;
  *out = value;
  return Status::kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA chose these names

WARPTRACE_EXPORT Status nvmlInit_v2() {
  return is("broken") ? Status::kVersionMismatch : Status::kSuccess;
}
WARPTRACE_EXPORT int nvmlShutdown() { return 0; }

WARPTRACE_EXPORT int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::strncpy(version, "580.65.06", size);
  return 0;
}

WARPTRACE_EXPORT int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(gpus().size());
  return 0;
}

WARPTRACE_EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, int** device) {
  *device = &gpus().at(index);
  return 0;
}

WARPTRACE_EXPORT int nvmlDeviceGetCudaComputeCapability(const int* device, int* major, int* minor) {
  *major = *device / 10;
  *minor = *device % 10;
  return 0;
}

WARPTRACE_EXPORT int nvmlDeviceGetName(const int* /*device*/, char* name, unsigned size) {
  std::strncpy(name, "Stand-in \"GPU\"", size);
  return 0;
}

WARPTRACE_EXPORT int nvmlDeviceGetUUID(const int* device, char* uuid, unsigned size) {
  const std::size_t number =
      is("shuffled") ? gpus().size() - 1 - index_of(device) : index_of(device);
  std::strncpy(uuid, warptrace::concat("GPU-abcdef01-2300-0000-0000-00000000000", number).c_str(),
               size);
  return 0;
}

WARPTRACE_EXPORT Status nvmlDeviceGetUtilizationRates(const int* device, Utilization* rates) {
  if (index_of(device) == 1) ++readings_of_second;
  return answer(device, rates, {75 - 10 * index_of(device), 20});
}

WARPTRACE_EXPORT Status nvmlDeviceGetMemoryInfo_v2(const int* device, MemoryV2* memory) {
  if (needs_privileges(device)) return Status::kNoPermission;
  return answer(device, memory, {.total = 8ULL << 30, .used = 1ULL << 30},
                !is("old") && !is("unified") && memory->version == MemoryV2{}.version);
}

WARPTRACE_EXPORT Status nvmlDeviceGetMemoryInfo(const int* device, MemoryV1* memory) {
  if (needs_privileges(device)) return Status::kNoPermission;
  return answer(device, memory, {.total = 8ULL << 30, .used = 1100ULL << 20}, !is("unified"));
}

WARPTRACE_EXPORT Status nvmlDeviceGetTemperature(const int* device, unsigned /*sensor*/,
                                                 unsigned* degrees) {
  return answer(device, degrees, 61U);
}

WARPTRACE_EXPORT Status nvmlDeviceGetPowerUsage(const int* device, unsigned* milliwatts) {
  return answer(device, milliwatts, 200'500U);
}

WARPTRACE_EXPORT Status nvmlDeviceGetEnforcedPowerLimit(const int* device, unsigned* milliwatts) {
  return answer(device, milliwatts, 300'000U, !is("unified"));
}

WARPTRACE_EXPORT Status nvmlDeviceGetClockInfo(const int* device, unsigned clock,
                                               unsigned* megahertz) {
  static std::atomic<bool> was_asked = false;
  const bool is_slow = is("throttled") && clock == kSmClock && was_asked.exchange(true);
  return answer(device, megahertz, is_slow ? 1000U : 2000U);
}

WARPTRACE_EXPORT Status nvmlDeviceGetCurrentClocksThrottleReasons(const int* device,
                                                                  std::uint64_t* mask) {
  return answer<std::uint64_t>(device, mask, is("throttled") ? 0x20 : 0x1);
}

WARPTRACE_EXPORT Status nvmlDeviceGetFanSpeed(const int* device, unsigned* percent) {
  return answer(device, percent, 0U, false);
}

// It counts 100 W, so that a test can tell it from the power readings.
WARPTRACE_EXPORT Status nvmlDeviceGetTotalEnergyConsumption(const int* device,
                                                            std::uint64_t* millijoules) {
  return answer(device, millijoules,
                static_cast<std::uint64_t>(warptrace::monotonic_time() / 10'000), !is("old"));
}

WARPTRACE_EXPORT Status nvmlDeviceGetPcieThroughput(const int* device, unsigned direction,
                                                    unsigned* kilobytes) {
  warptrace::sleep_for((is("stuck") ? 60'000 : 21) * warptrace::kMillisecond);
  return answer(device, kilobytes, direction == kPcieIn ? 5000U : 7000U);
}

WARPTRACE_EXPORT Status nvmlDeviceGetComputeRunningProcesses_v2(const int* device, unsigned* count,
                                                                ProcessInfo* processes) {
  if (needs_privileges(device)) return Status::kNoPermission;
  *count = 1;
  return answer(device, processes,
                {warptrace::process_id(), is("old") || is("unified") ? UINT64_MAX : 512U << 20});
}

WARPTRACE_EXPORT Status nvmlDeviceGetMPSComputeRunningProcesses_v2(const int* device,
                                                                   unsigned* count,
                                                                   ProcessInfo* processes) {
  *count = is("mps") ? 1 : 0;
  return answer(device, processes, {4242, 256U << 20});
}

WARPTRACE_EXPORT Status nvmlDeviceGetMaxMigDeviceCount(const int* device, unsigned* count) {
  return answer(device, count, is("mig") ? 7U : 0U);
}

WARPTRACE_EXPORT Status nvmlDeviceGetMigDeviceHandleByIndex(const int* device, unsigned index,
                                                            const int** instance) {
  if (index != 1 && index != 4) return Status::kNotFound;
  return answer(device, instance, index == 1 ? &kInstances.front() : &kInstances.back());
}

WARPTRACE_EXPORT Status nvmlGpmQueryDeviceSupport(const int* device, GpmSupport* support) {
  return answer(device, support, {.is_supported = is("old") ? 0U : 1U});
}

WARPTRACE_EXPORT int nvmlGpmSampleAlloc(Handle* sample) {
  *sample = gpus().data();
  return 0;
}

WARPTRACE_EXPORT int nvmlGpmSampleGet(const int* /*device*/, Handle /*sample*/) { return 0; }

WARPTRACE_EXPORT int nvmlGpmMetricsGet(GpmQuery* query) {
  for (unsigned at = 0; at < query->count; ++at)
    query->metrics[at].value = query->metrics[at].id + 0.5;
  return 0;
}

// NOLINTEND(readability-identifier-naming)
