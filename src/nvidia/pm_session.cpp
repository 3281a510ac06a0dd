#include "nvidia/pm_session.h"

#include <algorithm>
#include <utility>

#include "base/system.h"

namespace warptrace::pm {
namespace {

constexpr std::size_t kHardwareBufferBytes = std::size_t{64} << 20;

int attribute_of(const cuda::Driver& driver, int device, int attribute) {
  int value = 0;
  driver.check(driver.device_attribute(&value, attribute, device), "ask about the GPU");
  return value;
}

void check_support(const Profiler& profiler, int device) {
  const auto support = profiler.call(DeviceSupported{.device = device});
  if (support.overall == kSupported) return;
  for (const auto& [level, status] :
       {std::pair(support.architecture, Status::kNotSupported),
        {support.wsl, Status::kWsl},
        {support.virtual_gpu, Status::kVirtualGpu},
        {support.confidential_computing, Status::kConfidentialComputing}}) {
    if (level != kSupported) throw refusal(status);
  }
  throw refusal(Status::kNotSupported);
}

}  // namespace

Session::Session(const Profiler& profiler, const cuda::Driver& driver, int device,
                 std::span<const Wish> wishes, Time interval)
    : profiler_(profiler), device_(static_cast<std::size_t>(device)), interval_(interval) {
  const auto capability =
      static_cast<std::uint32_t>(10 * attribute_of(driver, device, cuda::kComputeMajor) +
                                 attribute_of(driver, device, cuda::kComputeMinor));
  if (capability < kOldestGpu) throw gpu_is_too_old();
  check_support(profiler, device);

  const char* chip = profiler.call(GetChipName{.device = device_}).chip;
  availability_.resize(profiler.call(GetAvailability{.device = device_}).image_size);
  profiler.call(GetAvailability{
      .device = device_, .image_size = availability_.size(), .image = availability_.data()});
  pass_ = profiler.fit_into_one_pass(chip, availability_, wishes);
  if (pass_.metrics.empty()) throw refusal(Status::kNotSupported);
  evaluator_ = profiler.call(OpenHost{.chip = chip, .availability = availability_.data()}).host;
  profiler.call(AddMetrics{
      .host = evaluator_, .metrics = pass_.metrics.data(), .metric_count = pass_.metrics.size()});

  config_ = {.config_size = pass_.config.size(),
             .config = pass_.config.data(),
             .hardware_buffer_bytes = kHardwareBufferBytes,
             .interval = static_cast<std::uint64_t>(interval)};
  // Turing and the A100 count only cycles. Each sample still has its true times.
  if (capability <= 80) {
    config_.trigger = kEveryCycles;
    config_.interval = static_cast<std::uint64_t>(
        interval * attribute_of(driver, device, cuda::kClockKilohertz) / kMillisecond);
  }
  start();
}

void Session::start() try {
  config_.session = session_ = profiler_.call(Enable{.device = device_}).session;
  profiler_.call(config_);
  last_read_ = monotonic_time();
  make_room();
  profiler_.call(SessionCommand{.session = session_}, SessionCommand::kStart);
  is_first_sample_ = true;
} catch (const Error&) {
  release();
  throw;
}

void Session::release() {
  if (session_ == nullptr) return;
  SessionCommand command{.session = std::exchange(session_, nullptr)};
  profiler_.attempt(command, SessionCommand::kStop);
  profiler_.attempt(command, SessionCommand::kDisable);
}

// Decoding discards what does not fit, and each sample's place takes 20 KB that must be cleared.
// So there is room for what has come, with a margin for cycles that are shorter than assumed.
void Session::make_room() {
  constexpr Time kMostSamples = 1024;
  constexpr Time kSpareSamples = 32;
  const Time now = monotonic_time();
  const Time expected = (now - std::exchange(last_read_, now)) / interval_;
  const auto room =
      static_cast<std::uint32_t>(std::min(expected + expected / 2 + kSpareSamples, kMostSamples));
  data_.resize(profiler_
                   .call(GetDataSize{.session = session_,
                                     .metrics = pass_.metrics.data(),
                                     .metric_count = pass_.metrics.size(),
                                     .max_samples = room})
                   .data_size);
  profiler_.call(ClearData{.session = session_, .data_size = data_.size(), .data = data_.data()});
}

bool Session::read(const TakeSample& take) {
  make_room();
  Decode decode{.session = session_, .data = data_.data(), .data_size = data_.size()};
  const Status status = profiler_.attempt(decode);
  // After an overflow the hardware writes no more.
  if (decode.has_overflowed != 0 || status == Status::kOutOfMemory) {
    release();
    start();
    return false;
  }
  if (status != Status::kSuccess) throw refusal(status);
  evaluate(take);
  return decode.stop_reason != Decode::kDataIsFull;
}

void Session::evaluate(const TakeSample& take) {
  const std::uint8_t* data = data_.data();
  const std::size_t size = data_.size();
  const std::size_t count = profiler_.call(CountSamples{.data = data, .data_size = size}).completed;
  std::vector<double> values(pass_.metrics.size());
  for (std::size_t sample = 0; sample < count; ++sample) {
    // It holds whatever was counted before the start.
    if (std::exchange(is_first_sample_, false)) continue;
    const auto times = profiler_.call(
        GetSampleTimes{.session = session_, .data = data, .data_size = size, .sample = sample});
    profiler_.call(Evaluate{.host = evaluator_,
                            .data = data,
                            .data_size = size,
                            .sample = sample,
                            .metrics = pass_.metrics.data(),
                            .metric_count = values.size(),
                            .values = values.data()});
    take(static_cast<Time>(times.start), static_cast<Time>(times.end), values);
  }
}

}  // namespace warptrace::pm
