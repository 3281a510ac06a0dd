// The parameters of CUPTI's PM sampling.
// tests/nvidia/pm_sampling_abi_check.cpp holds them against NVIDIA's headers.
//
// Each starts with its size up to the end of its last member, and names the function that takes it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warptrace::pm {

using Handle = void*;

enum class Status : std::uint32_t {
  kSuccess = 0,
  kOutOfMemory = 8,
  kHardwareBusy = 26,
  kNotSupported = 27,
  kVirtualGpu = 33,
  kNoPermission = 35,
  kNoPermissionOnVirtualGpu = 40,
  kConfidentialComputing = 41,
  kMig = 43,
  kWsl = 45,
};

constexpr std::uint32_t kSamplingProfiler = 1;
constexpr std::uint32_t kSamplingApi = 3;
constexpr std::uint32_t kSupported = 3;
constexpr std::uint32_t kEveryCycles = 0;
constexpr std::uint32_t kEveryNanoseconds = 1;

struct Initialize {
  static constexpr const char* kFunction = "cuptiProfilerInitialize";
  std::size_t size = sizeof(Initialize);
  void* reserved = nullptr;
};

struct DeviceSupported {
  static constexpr const char* kFunction = "cuptiProfilerDeviceSupported";
  std::size_t size = offsetof(DeviceSupported, api) + sizeof api;
  void* reserved = nullptr;
  int device = 0;
  std::uint32_t overall = 0;
  std::uint32_t architecture = 0;
  std::uint32_t sli = 0;
  std::uint32_t virtual_gpu = 0;
  std::uint32_t confidential_computing = 0;
  std::uint32_t mining_gpu = 0;
  std::uint32_t wsl = 0;
  std::uint32_t api = kSamplingApi;
};

struct GetChipName {
  static constexpr const char* kFunction = "cuptiDeviceGetChipName";
  std::size_t size = sizeof(GetChipName);
  void* reserved = nullptr;
  std::size_t device = 0;
  const char* chip = nullptr;
};

struct GetAvailability {
  static constexpr const char* kFunction = "cuptiPmSamplingGetCounterAvailability";
  std::size_t size = sizeof(GetAvailability);
  void* reserved = nullptr;
  std::size_t device = 0;
  std::size_t image_size = 0;
  std::uint8_t* image = nullptr;
};

struct OpenHost {
  static constexpr const char* kFunction = "cuptiProfilerHostInitialize";
  std::size_t size = sizeof(OpenHost);
  void* reserved = nullptr;
  std::uint32_t profiler = kSamplingProfiler;
  const char* chip = nullptr;
  const std::uint8_t* availability = nullptr;
  Handle host = nullptr;
};

struct CloseHost {
  static constexpr const char* kFunction = "cuptiProfilerHostDeinitialize";
  std::size_t size = sizeof(CloseHost);
  void* reserved = nullptr;
  Handle host = nullptr;
};

struct AddMetrics {
  static constexpr const char* kFunction = "cuptiProfilerHostConfigAddMetrics";
  std::size_t size = sizeof(AddMetrics);
  void* reserved = nullptr;
  Handle host = nullptr;
  const char* const* metrics = nullptr;
  std::size_t metric_count = 0;
};

struct GetConfigSize {
  static constexpr const char* kFunction = "cuptiProfilerHostGetConfigImageSize";
  std::size_t size = sizeof(GetConfigSize);
  void* reserved = nullptr;
  Handle host = nullptr;
  std::size_t config_size = 0;
};

struct GetConfig {
  static constexpr const char* kFunction = "cuptiProfilerHostGetConfigImage";
  std::size_t size = sizeof(GetConfig);
  void* reserved = nullptr;
  Handle host = nullptr;
  std::size_t config_size = 0;
  std::uint8_t* config = nullptr;
};

struct CountPasses {
  static constexpr const char* kFunction = "cuptiProfilerHostGetNumOfPasses";
  std::size_t size = sizeof(CountPasses);
  void* reserved = nullptr;
  std::size_t config_size = 0;
  std::uint8_t* config = nullptr;
  std::size_t passes = 0;
};

struct Enable {
  static constexpr const char* kFunction = "cuptiPmSamplingEnable";
  std::size_t size = sizeof(Enable);
  void* reserved = nullptr;
  std::size_t device = 0;
  Handle session = nullptr;
};

struct SetConfig {
  static constexpr const char* kFunction = "cuptiPmSamplingSetConfig";
  std::size_t size = sizeof(SetConfig);
  void* reserved = nullptr;
  Handle session = nullptr;
  std::size_t config_size = 0;
  const std::uint8_t* config = nullptr;
  std::size_t hardware_buffer_bytes = 0;
  std::uint64_t interval = 0;
  std::uint32_t trigger = kEveryNanoseconds;
  std::uint32_t keeps_latest = 0;
};

struct SessionCommand {
  static constexpr const char* kStart = "cuptiPmSamplingStart";
  static constexpr const char* kStop = "cuptiPmSamplingStop";
  static constexpr const char* kDisable = "cuptiPmSamplingDisable";
  std::size_t size = sizeof(SessionCommand);
  void* reserved = nullptr;
  Handle session = nullptr;
};

struct GetDataSize {
  static constexpr const char* kFunction = "cuptiPmSamplingGetCounterDataSize";
  std::size_t size = sizeof(GetDataSize);
  void* reserved = nullptr;
  Handle session = nullptr;
  const char* const* metrics = nullptr;
  std::size_t metric_count = 0;
  std::uint32_t max_samples = 0;
  std::size_t data_size = 0;
};

struct ClearData {
  static constexpr const char* kFunction = "cuptiPmSamplingCounterDataImageInitialize";
  std::size_t size = sizeof(ClearData);
  void* reserved = nullptr;
  Handle session = nullptr;
  std::size_t data_size = 0;
  std::uint8_t* data = nullptr;
};

struct Decode {
  static constexpr const char* kFunction = "cuptiPmSamplingDecodeData";
  static constexpr std::uint32_t kDataIsFull = 1;
  std::size_t size = offsetof(Decode, has_overflowed) + sizeof has_overflowed;
  void* reserved = nullptr;
  Handle session = nullptr;
  std::uint8_t* data = nullptr;
  std::size_t data_size = 0;
  std::uint32_t stop_reason = 0;
  std::uint8_t has_overflowed = 0;
};

struct CountSamples {
  static constexpr const char* kFunction = "cuptiPmSamplingGetCounterDataInfo";
  std::size_t size = sizeof(CountSamples);
  void* reserved = nullptr;
  const std::uint8_t* data = nullptr;
  std::size_t data_size = 0;
  std::size_t room = 0;
  std::size_t begun = 0;
  std::size_t completed = 0;
};

struct GetSampleTimes {
  static constexpr const char* kFunction = "cuptiPmSamplingCounterDataGetSampleInfo";
  std::size_t size = sizeof(GetSampleTimes);
  void* reserved = nullptr;
  Handle session = nullptr;
  const std::uint8_t* data = nullptr;
  std::size_t data_size = 0;
  std::size_t sample = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

struct Evaluate {
  static constexpr const char* kFunction = "cuptiProfilerHostEvaluateToGpuValues";
  std::size_t size = sizeof(Evaluate);
  void* reserved = nullptr;
  Handle host = nullptr;
  const std::uint8_t* data = nullptr;
  std::size_t data_size = 0;
  std::size_t sample = 0;
  const char* const* metrics = nullptr;
  std::size_t metric_count = 0;
  double* values = nullptr;
};

}  // namespace warptrace::pm
