// Holds our declarations of PM sampling against NVIDIA's own headers. Compiling it is the test.
#if __has_include(<cupti_pmsampling.h>)
#include <cuda.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "nvidia/driver.h"
#include "nvidia/pm_sampling_abi.h"
#include "same_abi.h"

namespace warptrace::pm {

SAME_VALUE(cuda::kClockKilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
SAME_VALUE(Status::kOutOfMemory, CUPTI_ERROR_OUT_OF_MEMORY);
SAME_VALUE(Status::kHardwareBusy, CUPTI_ERROR_HARDWARE_BUSY);
SAME_VALUE(Status::kNotSupported, CUPTI_ERROR_NOT_SUPPORTED);
SAME_VALUE(Status::kVirtualGpu, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED);
SAME_VALUE(Status::kNoPermission, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
SAME_VALUE(Status::kNoPermissionOnVirtualGpu,
           CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES);
SAME_VALUE(Status::kConfidentialComputing, CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED);
SAME_VALUE(Status::kMig, CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED);
SAME_VALUE(Status::kWsl, CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED);
SAME_VALUE(kSamplingProfiler, CUPTI_PROFILER_TYPE_PM_SAMPLING);
SAME_VALUE(kSamplingApi, CUPTI_PROFILER_PM_SAMPLING);
SAME_VALUE(kSupported, CUPTI_PROFILER_CONFIGURATION_SUPPORTED);
SAME_VALUE(kEveryCycles, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
SAME_VALUE(kEveryNanoseconds, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
SAME_VALUE(Decode::kDataIsFull, CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL);

// NOLINTBEGIN(bugprone-sizeof-expression): the sizes of pointers are meant

static_assert(Initialize().size <= CUpti_Profiler_Initialize_Params_STRUCT_SIZE);

static_assert(DeviceSupported().size <= CUpti_Profiler_DeviceSupported_Params_STRUCT_SIZE);
SAME_FIELD(DeviceSupported, device, CUpti_Profiler_DeviceSupported_Params, cuDevice);
SAME_FIELD(DeviceSupported, overall, CUpti_Profiler_DeviceSupported_Params, isSupported);
SAME_FIELD(DeviceSupported, architecture, CUpti_Profiler_DeviceSupported_Params, architecture);
SAME_FIELD(DeviceSupported, virtual_gpu, CUpti_Profiler_DeviceSupported_Params, vGpu);
SAME_FIELD(DeviceSupported, confidential_computing, CUpti_Profiler_DeviceSupported_Params,
           confidentialCompute);
SAME_FIELD(DeviceSupported, wsl, CUpti_Profiler_DeviceSupported_Params, wsl);
SAME_FIELD(DeviceSupported, api, CUpti_Profiler_DeviceSupported_Params, api);

static_assert(GetChipName().size <= CUpti_Device_GetChipName_Params_STRUCT_SIZE);
SAME_FIELD(GetChipName, device, CUpti_Device_GetChipName_Params, deviceIndex);
SAME_FIELD(GetChipName, chip, CUpti_Device_GetChipName_Params, pChipName);

static_assert(GetAvailability().size <= CUpti_PmSampling_GetCounterAvailability_Params_STRUCT_SIZE);
SAME_FIELD(GetAvailability, device, CUpti_PmSampling_GetCounterAvailability_Params, deviceIndex);
SAME_FIELD(GetAvailability, image_size, CUpti_PmSampling_GetCounterAvailability_Params,
           counterAvailabilityImageSize);
SAME_FIELD(GetAvailability, image, CUpti_PmSampling_GetCounterAvailability_Params,
           pCounterAvailabilityImage);

static_assert(OpenHost().size <= CUpti_Profiler_Host_Initialize_Params_STRUCT_SIZE);
SAME_FIELD(OpenHost, profiler, CUpti_Profiler_Host_Initialize_Params, profilerType);
SAME_FIELD(OpenHost, chip, CUpti_Profiler_Host_Initialize_Params, pChipName);
SAME_FIELD(OpenHost, availability, CUpti_Profiler_Host_Initialize_Params,
           pCounterAvailabilityImage);
SAME_FIELD(OpenHost, host, CUpti_Profiler_Host_Initialize_Params, pHostObject);

static_assert(CloseHost().size <= CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE);
SAME_FIELD(CloseHost, host, CUpti_Profiler_Host_Deinitialize_Params, pHostObject);

static_assert(AddMetrics().size <= CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE);
SAME_FIELD(AddMetrics, host, CUpti_Profiler_Host_ConfigAddMetrics_Params, pHostObject);
SAME_FIELD(AddMetrics, metrics, CUpti_Profiler_Host_ConfigAddMetrics_Params, ppMetricNames);
SAME_FIELD(AddMetrics, metric_count, CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics);

static_assert(GetConfigSize().size <= CUpti_Profiler_Host_GetConfigImageSize_Params_STRUCT_SIZE);
SAME_FIELD(GetConfigSize, host, CUpti_Profiler_Host_GetConfigImageSize_Params, pHostObject);
SAME_FIELD(GetConfigSize, config_size, CUpti_Profiler_Host_GetConfigImageSize_Params,
           configImageSize);

static_assert(GetConfig().size <= CUpti_Profiler_Host_GetConfigImage_Params_STRUCT_SIZE);
SAME_FIELD(GetConfig, host, CUpti_Profiler_Host_GetConfigImage_Params, pHostObject);
SAME_FIELD(GetConfig, config_size, CUpti_Profiler_Host_GetConfigImage_Params, configImageSize);
SAME_FIELD(GetConfig, config, CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage);

static_assert(CountPasses().size <= CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE);
SAME_FIELD(CountPasses, config_size, CUpti_Profiler_Host_GetNumOfPasses_Params, configImageSize);
SAME_FIELD(CountPasses, config, CUpti_Profiler_Host_GetNumOfPasses_Params, pConfigImage);
SAME_FIELD(CountPasses, passes, CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses);

static_assert(Enable().size <= CUpti_PmSampling_Enable_Params_STRUCT_SIZE);
SAME_FIELD(Enable, device, CUpti_PmSampling_Enable_Params, deviceIndex);
SAME_FIELD(Enable, session, CUpti_PmSampling_Enable_Params, pPmSamplingObject);

static_assert(SetConfig().size <= CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE);
SAME_FIELD(SetConfig, session, CUpti_PmSampling_SetConfig_Params, pPmSamplingObject);
SAME_FIELD(SetConfig, config_size, CUpti_PmSampling_SetConfig_Params, configSize);
SAME_FIELD(SetConfig, config, CUpti_PmSampling_SetConfig_Params, pConfig);
SAME_FIELD(SetConfig, hardware_buffer_bytes, CUpti_PmSampling_SetConfig_Params, hardwareBufferSize);
SAME_FIELD(SetConfig, interval, CUpti_PmSampling_SetConfig_Params, samplingInterval);
SAME_FIELD(SetConfig, trigger, CUpti_PmSampling_SetConfig_Params, triggerMode);

static_assert(SessionCommand().size <= CUpti_PmSampling_Start_Params_STRUCT_SIZE);
SAME_FIELD(SessionCommand, session, CUpti_PmSampling_Start_Params, pPmSamplingObject);

static_assert(GetDataSize().size <= CUpti_PmSampling_GetCounterDataSize_Params_STRUCT_SIZE);
SAME_FIELD(GetDataSize, session, CUpti_PmSampling_GetCounterDataSize_Params, pPmSamplingObject);
SAME_FIELD(GetDataSize, metrics, CUpti_PmSampling_GetCounterDataSize_Params, pMetricNames);
SAME_FIELD(GetDataSize, metric_count, CUpti_PmSampling_GetCounterDataSize_Params, numMetrics);
SAME_FIELD(GetDataSize, max_samples, CUpti_PmSampling_GetCounterDataSize_Params, maxSamples);
SAME_FIELD(GetDataSize, data_size, CUpti_PmSampling_GetCounterDataSize_Params, counterDataSize);

static_assert(ClearData().size <= CUpti_PmSampling_CounterDataImage_Initialize_Params_STRUCT_SIZE);
SAME_FIELD(ClearData, session, CUpti_PmSampling_CounterDataImage_Initialize_Params,
           pPmSamplingObject);
SAME_FIELD(ClearData, data_size, CUpti_PmSampling_CounterDataImage_Initialize_Params,
           counterDataSize);
SAME_FIELD(ClearData, data, CUpti_PmSampling_CounterDataImage_Initialize_Params, pCounterData);

static_assert(Decode().size <= CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE);
SAME_FIELD(Decode, session, CUpti_PmSampling_DecodeData_Params, pPmSamplingObject);
SAME_FIELD(Decode, data, CUpti_PmSampling_DecodeData_Params, pCounterDataImage);
SAME_FIELD(Decode, data_size, CUpti_PmSampling_DecodeData_Params, counterDataImageSize);
SAME_FIELD(Decode, stop_reason, CUpti_PmSampling_DecodeData_Params, decodeStopReason);
SAME_FIELD(Decode, has_overflowed, CUpti_PmSampling_DecodeData_Params, overflow);

static_assert(CountSamples().size <= CUpti_PmSampling_GetCounterDataInfo_Params_STRUCT_SIZE);
SAME_FIELD(CountSamples, data, CUpti_PmSampling_GetCounterDataInfo_Params, pCounterDataImage);
SAME_FIELD(CountSamples, data_size, CUpti_PmSampling_GetCounterDataInfo_Params,
           counterDataImageSize);
SAME_FIELD(CountSamples, completed, CUpti_PmSampling_GetCounterDataInfo_Params,
           numCompletedSamples);

static_assert(GetSampleTimes().size <=
              CUpti_PmSampling_CounterData_GetSampleInfo_Params_STRUCT_SIZE);
SAME_FIELD(GetSampleTimes, session, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
           pPmSamplingObject);
SAME_FIELD(GetSampleTimes, data, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
           pCounterDataImage);
SAME_FIELD(GetSampleTimes, data_size, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
           counterDataImageSize);
SAME_FIELD(GetSampleTimes, sample, CUpti_PmSampling_CounterData_GetSampleInfo_Params, sampleIndex);
SAME_FIELD(GetSampleTimes, start, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
           startTimestamp);
SAME_FIELD(GetSampleTimes, end, CUpti_PmSampling_CounterData_GetSampleInfo_Params, endTimestamp);

static_assert(Evaluate().size <= CUpti_Profiler_Host_EvaluateToGpuValues_Params_STRUCT_SIZE);
SAME_FIELD(Evaluate, host, CUpti_Profiler_Host_EvaluateToGpuValues_Params, pHostObject);
SAME_FIELD(Evaluate, data, CUpti_Profiler_Host_EvaluateToGpuValues_Params, pCounterDataImage);
SAME_FIELD(Evaluate, data_size, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
           counterDataImageSize);
SAME_FIELD(Evaluate, sample, CUpti_Profiler_Host_EvaluateToGpuValues_Params, rangeIndex);
SAME_FIELD(Evaluate, metrics, CUpti_Profiler_Host_EvaluateToGpuValues_Params, ppMetricNames);
SAME_FIELD(Evaluate, metric_count, CUpti_Profiler_Host_EvaluateToGpuValues_Params, numMetrics);
SAME_FIELD(Evaluate, values, CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues);

// NOLINTEND(bugprone-sizeof-expression)

}  // namespace warptrace::pm
#endif
