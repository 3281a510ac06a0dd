// The stand-in CUPTI's PM sampling. Its GPU has no NVLink, and always runs at 90% of its DRAM
// bandwidth.
//   STANDIN_COUNTERS=NUMBER     the status with which it refuses to start
//                   =wsl        it does not support its GPU, because of WSL
//                   =slow       it takes a second to start
//                   =overflows  its buffer does so once
//                   =fails      decoding does, from the third time on
#include <algorithm>
#include <string_view>

#include "base/system.h"
#include "base/text.h"
#include "nvidia/pm_sampling_abi.h"
#include "standin/activity.h"
#include "standin/tool.h"

namespace {

using namespace warptrace::pm;
using warptrace::contains;
using warptrace::monotonic_time;
using warptrace::Time;

struct Hardware {
  Time interval = 0;
  Time first = 0;  // the start of the first decoded sample
  std::size_t decoded = 0;
  std::size_t room = 0;
  int decodes = 0;
} hardware;

bool is(std::string_view mode) { return warptrace::environment("STANDIN_COUNTERS") == mode; }

double value_of(std::string_view metric) {
  if (contains(metric, "dram")) return 45;
  if (contains(metric, "pcie")) return 2e9;
  return contains(metric, "sm__cycles_active") ? 99 : 10;
}

constexpr Status kOk = Status::kSuccess;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

WARPTRACE_EXPORT Status cuptiProfilerHostInitialize(OpenHost* /*call*/) { return kOk; }
WARPTRACE_EXPORT Status cuptiProfilerHostDeinitialize(CloseHost* /*call*/) { return kOk; }
WARPTRACE_EXPORT Status cuptiProfilerHostGetConfigImage(GetConfig* /*call*/) { return kOk; }
WARPTRACE_EXPORT Status cuptiDeviceGetChipName(GetChipName* /*call*/) { return kOk; }
WARPTRACE_EXPORT Status cuptiPmSamplingGetCounterAvailability(GetAvailability* /*call*/) {
  return kOk;
}
WARPTRACE_EXPORT Status cuptiPmSamplingCounterDataImageInitialize(ClearData* /*call*/) {
  return kOk;
}
WARPTRACE_EXPORT Status cuptiPmSamplingStop(SessionCommand* /*call*/) { return kOk; }
WARPTRACE_EXPORT Status cuptiPmSamplingDisable(SessionCommand* /*call*/) { return kOk; }

WARPTRACE_EXPORT Status cuptiProfilerInitialize(Initialize* /*call*/) {
  if (is("slow")) warptrace::sleep_for(warptrace::kSecond);
  return kOk;
}

WARPTRACE_EXPORT Status cuptiProfilerDeviceSupported(DeviceSupported* call) {
  call->architecture = call->virtual_gpu = call->confidential_computing = kSupported;
  call->overall = call->wsl = is("wsl") ? 1 : kSupported;
  return kOk;
}

WARPTRACE_EXPORT Status cuptiProfilerHostConfigAddMetrics(AddMetrics* call) {
  const auto is_missing = [](std::string_view metric) { return metric.starts_with("nvl"); };
  return std::any_of(call->metrics, call->metrics + call->metric_count, is_missing)
             ? Status::kNotSupported
             : kOk;
}

WARPTRACE_EXPORT Status cuptiProfilerHostGetConfigImageSize(GetConfigSize* call) {
  call->config_size = 1;
  return kOk;
}

WARPTRACE_EXPORT Status cuptiProfilerHostGetNumOfPasses(CountPasses* call) {
  call->passes = 1;
  return kOk;
}

WARPTRACE_EXPORT Status cuptiPmSamplingEnable(Enable* call) {
  call->session = &hardware;
  return static_cast<Status>(
      warptrace::parse_number<std::uint32_t>(warptrace::environment("STANDIN_COUNTERS"))
          .value_or(0));
}

WARPTRACE_EXPORT Status cuptiPmSamplingSetConfig(SetConfig* call) {
  hardware.interval = static_cast<Time>(call->interval);
  return kOk;
}

WARPTRACE_EXPORT Status cuptiPmSamplingGetCounterDataSize(GetDataSize* call) {
  call->data_size = hardware.room = call->max_samples;
  return kOk;
}

WARPTRACE_EXPORT Status cuptiPmSamplingStart(SessionCommand* /*call*/) {
  hardware.first = monotonic_time();
  hardware.decoded = 0;
  return kOk;
}

WARPTRACE_EXPORT Status cuptiPmSamplingDecodeData(Decode* call) {
  if (++hardware.decodes > 2 && is("fails")) return Status::kHardwareBusy;
  call->has_overflowed = hardware.decodes == 2 && is("overflows") ? 1 : 0;
  hardware.first += static_cast<Time>(hardware.decoded) * hardware.interval;
  hardware.decoded =
      std::min(hardware.room,
               static_cast<std::size_t>((monotonic_time() - hardware.first) / hardware.interval));
  return kOk;
}

WARPTRACE_EXPORT Status cuptiPmSamplingGetCounterDataInfo(CountSamples* call) {
  call->completed = hardware.decoded;
  return kOk;
}

WARPTRACE_EXPORT Status cuptiPmSamplingCounterDataGetSampleInfo(GetSampleTimes* call) {
  const Time start = hardware.first + static_cast<Time>(call->sample) * hardware.interval;
  call->start = standin::cupti_time(start);
  call->end = standin::cupti_time(start + hardware.interval);
  return kOk;
}

WARPTRACE_EXPORT Status cuptiProfilerHostEvaluateToGpuValues(Evaluate* call) {
  std::transform(call->metrics, call->metrics + call->metric_count, call->values, value_of);
  return kOk;
}

// NOLINTEND(readability-identifier-naming)
