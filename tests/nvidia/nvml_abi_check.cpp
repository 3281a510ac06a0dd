// Holds our declarations of NVML's ABI against NVIDIA's own header. Compiling it is the test.
#include <nvml.h>

#include "nvidia/nvml_abi.h"
#include "same_abi.h"

namespace warptrace::nvml {

SAME_VALUE(Status::kNotSupported, NVML_ERROR_NOT_SUPPORTED);
SAME_VALUE(Status::kNoPermission, NVML_ERROR_NO_PERMISSION);
SAME_VALUE(Status::kNotFound, NVML_ERROR_NOT_FOUND);
SAME_VALUE(Status::kDriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED);
SAME_VALUE(Status::kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
SAME_VALUE(Status::kVersionMismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME_VALUE(kSmClock, NVML_CLOCK_SM);
SAME_VALUE(kMemoryClock, NVML_CLOCK_MEM);
SAME_VALUE(kPcieOut, NVML_PCIE_UTIL_TX_BYTES);
SAME_VALUE(kPcieIn, NVML_PCIE_UTIL_RX_BYTES);
SAME_VALUE(kGpuSensor, NVML_TEMPERATURE_GPU);
SAME_VALUE(kGpmSmActivity, NVML_GPM_METRIC_SM_UTIL);
SAME_VALUE(kGpmTensorActivity, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME_VALUE(kGpmDramBandwidth, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME_VALUE(kGpmPcieOut, NVML_GPM_METRIC_PCIE_TX_PER_SEC);
SAME_VALUE(kGpmPcieIn, NVML_GPM_METRIC_PCIE_RX_PER_SEC);
SAME_VALUE(MemoryV2{}.version, nvmlMemory_v2);
SAME_VALUE(GpmSupport{}.version, NVML_GPM_SUPPORT_VERSION);
SAME_VALUE(GpmQuery{}.version, NVML_GPM_METRICS_GET_VERSION);

SAME_FIELD(Utilization, memory, nvmlUtilization_t, memory);
SAME_FIELD(MemoryV1, total, nvmlMemory_t, total);
SAME_FIELD(MemoryV1, used, nvmlMemory_t, used);
SAME_FIELD(MemoryV2, total, nvmlMemory_v2_t, total);
SAME_FIELD(MemoryV2, used, nvmlMemory_v2_t, used);
SAME_FIELD(ProcessInfo, memory, nvmlProcessInfo_v2_t, usedGpuMemory);
SAME_FIELD(ProcessUtilization, time, nvmlProcessUtilizationSample_t, timeStamp);
SAME_FIELD(ProcessUtilization, sm, nvmlProcessUtilizationSample_t, smUtil);
SAME_FIELD(GpmSupport, is_supported, nvmlGpmSupport_t, isSupportedDevice);
SAME_FIELD(GpmMetric, status, nvmlGpmMetric_t, nvmlReturn);
SAME_FIELD(GpmMetric, value, nvmlGpmMetric_t, value);
SAME_FIELD(GpmQuery, count, nvmlGpmMetricsGet_t, numMetrics);
static_assert(offsetof(GpmQuery, metrics) == offsetof(nvmlGpmMetricsGet_t, metrics));
static_assert(sizeof(GpmQuery) >= sizeof(nvmlGpmMetricsGet_t));
static_assert(sizeof(GpmMetric) == sizeof(nvmlGpmMetric_t));
static_assert(sizeof(ProcessInfo) == sizeof(nvmlProcessInfo_v2_t));
static_assert(sizeof(ProcessUtilization) == sizeof(nvmlProcessUtilizationSample_t));

#ifdef nvmlTemperature_v1
SAME_VALUE(Temperature{}.version, nvmlTemperature_v1);
SAME_FIELD(Temperature, degrees, nvmlTemperature_t, temperature);
#endif

}  // namespace warptrace::nvml
