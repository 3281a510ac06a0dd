#include "target/sampler.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "base/error.h"
#include "nvidia/nvml_gpu.h"

namespace warptrace {
namespace {

constexpr Time kSlowPeriod = kSecond;
constexpr std::size_t kMaxWaitingRounds = 100'000;
constexpr std::chrono::seconds kStartTimeout{60};
constexpr std::chrono::seconds kEndTimeout{1};
constexpr double kMebibyte = 1 << 20;

std::int32_t scaled(const auto& value, double factor = 1) {
  return value ? to_thousandths(static_cast<double>(*value) * factor) : kUnknown;
}

void read_quick(nvml::Gpu& gpu, const SamplerSettings& settings, Sample& sample) {
  const auto set = [&](std::int32_t Sample::* member, const auto& read) {
    if (settings.wants(member)) sample.*member = read();
  };
  if (settings.wants(&Sample::utilization) || settings.wants(&Sample::memory_utilization)) {
    if (const auto rates = gpu.utilization()) {
      set(&Sample::utilization, [busy = rates->gpu] { return to_thousandths(busy); });
      set(&Sample::memory_utilization, [busy = rates->memory] { return to_thousandths(busy); });
    }
  }
  if (settings.wants(&Sample::memory_used) || settings.wants(&Sample::memory_total)) {
    if (const auto memory = gpu.memory()) {
      set(&Sample::memory_used,
          [bytes = memory->used] { return scaled(std::optional(bytes), 1 / kMebibyte); });
      set(&Sample::memory_total,
          [bytes = memory->total] { return scaled(std::optional(bytes), 1 / kMebibyte); });
    }
  }
  set(&Sample::temperature, [&] { return scaled(gpu.temperature()); });
  set(&Sample::power, [&] { return scaled(gpu.milliwatts(), 1e-3); });
  set(&Sample::sm_clock, [&] { return scaled(gpu.megahertz(nvml::kSmClock)); });
  set(&Sample::memory_clock, [&] { return scaled(gpu.megahertz(nvml::kMemoryClock)); });
  if (const auto events = settings.throttle ? gpu.clock_events() : std::nullopt)
    sample.clock_events = static_cast<std::int32_t>(*events & INT32_MAX);
}

bool wants_slow_readings(const SamplerSettings& settings) {
  return settings.energy || settings.processes ||
         std::ranges::any_of(
             std::array{&Sample::power_limit, &Sample::fan, &Sample::pcie_in, &Sample::pcie_out,
                        &Sample::sm_activity, &Sample::dram_bandwidth},
             [&](auto member) { return settings.wants(member); });
}

Sample read_slow(nvml::Gpu& gpu, const SamplerSettings& settings) {
  Sample sample;
  if (settings.wants(&Sample::power_limit))
    sample.power_limit = scaled(gpu.milliwatt_limit(), 1e-3);
  if (settings.wants(&Sample::fan)) sample.fan = scaled(gpu.fan_percent());
  const bool wants_pcie = settings.wants(&Sample::pcie_in) || settings.wants(&Sample::pcie_out);
  if (!wants_pcie && !settings.wants(&Sample::sm_activity) &&
      !settings.wants(&Sample::dram_bandwidth))
    return sample;
  if (const std::optional<nvml::Activity> activity = gpu.activity()) {
    sample.sm_activity = scaled(activity->sm_percent);
    sample.dram_bandwidth = scaled(activity->dram_percent);
    sample.pcie_in = scaled(activity->pcie_in_mib, kMebibyte / 1e6);
    sample.pcie_out = scaled(activity->pcie_out_mib, kMebibyte / 1e6);
  } else if (wants_pcie) {
    sample.pcie_in = scaled(gpu.pcie_kilobytes_per_second(nvml::kPcieIn), 1e-3);
    sample.pcie_out = scaled(gpu.pcie_kilobytes_per_second(nvml::kPcieOut), 1e-3);
  }
  for (const Metric& metric : kMetrics) {
    if (!settings.wants(metric.member)) sample.*metric.member = kUnknown;
  }
  return sample;
}

std::int64_t read_energy(nvml::Gpu& gpu) {
  const std::optional<std::uint64_t> counter = gpu.millijoules();
  return counter && *counter <= INT64_MAX ? static_cast<std::int64_t>(*counter) : kUnknown;
}

std::vector<SampledProcess> list_processes(nvml::Gpu& gpu) {
  std::vector<SampledProcess> processes;
  for (const nvml::GpuProcess& process : gpu.processes()) {
    processes.push_back({{.pid = process.pid,
                          .memory_used = scaled(process.memory, 1 / kMebibyte),
                          .utilization = scaled(process.utilization)},
                         process_name(process.pid)});
  }
  return processes;
}

}  // namespace

struct Sampler::Shared : std::enable_shared_from_this<Shared> {
  SamplerSettings settings;
  std::mutex mutex;
  std::condition_variable changed;

  std::optional<Error> failure;
  std::string driver;
  SampleRound slow;  // the latest slow readings, which each round starts from
  std::vector<SampleRound> waiting;
  bool has_started = false;
  bool should_stop = false;
  bool has_stopped = false;

  void update(const auto& change) {
    const std::lock_guard lock(mutex);
    change();
    changed.notify_all();
  }

  // False if it is time to stop instead.
  bool sleep_until(Time monotonic) {
    std::unique_lock lock(mutex);
    return !changed.wait_for(lock, std::chrono::nanoseconds(monotonic - monotonic_time()),
                             [this] { return should_stop; });
  }

  // NVML is started here too, so that threads of its own do not take the process's signals.
  void run() {
    nvml::System system;
    try {
      system = nvml::open_system();
    } catch (const Error& error) {
      return update([&] {
        failure = error;
        has_started = has_stopped = true;
      });
    }
    update([&] {
      driver = system.driver_version;
      for (const nvml::Gpu& gpu : system.gpus)
        slow.push_back({{static_cast<std::int32_t>(gpu.index()), gpu.name(), gpu.uuid()}});
    });
    if (wants_slow_readings(settings)) {
      start_background_thread(
          "slow-sampler",
          [self = shared_from_this(), gpus = system.gpus]() mutable { self->run_slow(gpus); });
    }

    const Time start = monotonic_time();
    const auto next_beat = [&] {
      return start + ((monotonic_time() - start) / settings.interval + 1) * settings.interval;
    };
    read_round(system.gpus, settings.energy);
    update([this] { has_started = true; });
    while (sleep_until(next_beat())) read_round(system.gpus, false);
    if (settings.energy) read_round(system.gpus, true);
    update([this] { has_stopped = true; });
  }

  void read_round(std::vector<nvml::Gpu>& gpus, bool with_energy) {
    SampleRound round;
    {
      const std::lock_guard lock(mutex);
      round = slow;
      for (GpuReading& reading : slow) {
        reading.processes_are_new = false;
        reading.sample.energy = kUnknown;
      }
    }
    const Time now = settings.clock.now();
    for (std::size_t index = 0; index < gpus.size(); ++index) {
      GpuReading& reading = round[index];
      read_quick(gpus[index], settings, reading.sample);
      if (with_energy) reading.sample.energy = read_energy(gpus[index]);
      if (gpus[index].take_loss()) reading = {.gpu = reading.gpu, .sample = {.is_lost = true}};
      reading.sample.time = now;
    }
    const std::lock_guard lock(mutex);
    if (waiting.size() < kMaxWaitingRounds) waiting.push_back(std::move(round));
  }

  void run_slow(std::vector<nvml::Gpu>& gpus) {
    const Time period = std::max(settings.interval, kSlowPeriod);
    // The energy counter costs 4 ms of CPU, so the GPUs take turns, at every fifth.
    for (std::size_t turn = 1;; ++turn) {
      const Time began = monotonic_time();
      for (std::size_t index = 0; index < gpus.size(); ++index) {
        Sample sample = read_slow(gpus[index], settings);
        if (settings.energy && turn % (5 * gpus.size()) == 5 * index)
          sample.energy = read_energy(gpus[index]);
        auto processes =
            settings.processes ? list_processes(gpus[index]) : std::vector<SampledProcess>();
        const std::lock_guard lock(mutex);
        slow[index] = {slow[index].gpu, sample, std::move(processes), true};
      }
      if (!sleep_until(began + period)) return;
    }
  }
};

Sampler::Sampler(const SamplerSettings& settings) : shared_(std::make_shared<Shared>()) {
  shared_->settings = settings;
  start_background_thread("sampler", [shared = shared_] { shared->run(); });
}

Sampler::~Sampler() {
  shared_->update([this] { shared_->should_stop = true; });
}

void Sampler::wait_until_started() const {
  std::unique_lock lock(shared_->mutex);
  if (!shared_->changed.wait_for(lock, kStartTimeout, [this] { return shared_->has_started; }))
    throw Error("NVIDIA's driver does not answer", "See dmesg; a hung GPU usually needs a reboot.");
  if (const std::optional<Error>& failure = shared_->failure) throw Error(*failure);
}

std::string Sampler::driver_version() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->driver;
}

std::vector<SampleRound> Sampler::take() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->waiting, {});
}

std::vector<SampleRound> Sampler::finish() {
  shared_->update([this] { shared_->should_stop = true; });
  std::unique_lock lock(shared_->mutex);
  if (shared_->settings.energy)
    shared_->changed.wait_for(lock, kEndTimeout, [this] { return shared_->has_stopped; });
  return std::exchange(shared_->waiting, {});
}

}  // namespace warptrace
