#include "monitor/prometheus.h"

#include <array>
#include <charconv>

#include "base/text.h"
#include "base/unicode.h"
#include "trace/metrics.h"

namespace warptrace {
namespace {

constexpr double kMebibyte = 1 << 20;

// Dashboards depend on these names: never change one.
struct Gauge {
  std::int32_t Sample::* member;
  std::string_view name;
  double factor;  // to the base unit
  std::string_view help;
};

constexpr Gauge kGauges[] = {
    {&Sample::utilization, "utilization_ratio", 0.01, "Share of time in which any kernel ran"},
    {&Sample::memory_utilization, "memory_busy_ratio", 0.01,
     "Share of time in which memory was read or written"},
    {&Sample::sm_activity, "sm_activity_ratio", 0.01, "Share of the SMs that were busy"},
    {&Sample::dram_bandwidth, "dram_bandwidth_ratio", 0.01, "Share of the memory bandwidth in use"},
    {&Sample::memory_used, "memory_used_bytes", kMebibyte, "Memory in use"},
    {&Sample::memory_total, "memory_size_bytes", kMebibyte, "Memory installed"},
    {&Sample::temperature, "temperature_celsius", 1, "Temperature of the chip"},
    {&Sample::power, "power_watts", 1, "Power drawn"},
    {&Sample::power_limit, "power_limit_watts", 1, "Power limit in force"},
    {&Sample::sm_clock, "sm_clock_hertz", 1e6, "Clock of the SMs"},
    {&Sample::memory_clock, "memory_clock_hertz", 1e6, "Clock of the memory"},
    {&Sample::pcie_in, "pcie_receive_bytes_per_second", 1e6, "PCIe traffic to the GPU"},
    {&Sample::pcie_out, "pcie_transmit_bytes_per_second", 1e6, "PCIe traffic from the GPU"},
    {&Sample::fan, "fan_speed_ratio", 0.01, "Fan speed, of its maximum"}};

std::string label(std::string_view key, std::string_view value) {
  return concat(key, "=\"", replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\""),
                "\"");
}

class Exposition {
 public:
  void begin(std::string name, std::string_view help, std::string_view type = "gauge") {
    name_ = "warptrace_" + std::move(name);
    text += concat("# HELP ", name_, " ", help, ".\n# TYPE ", name_, " ", type, "\n");
  }

  // What is unknown has no series.
  void add(const SampledGpu& gpu, std::int64_t thousandths, double factor,
           std::string_view more_labels = {}) {
    const std::optional<double> value = from_thousandths(thousandths);
    if (!value) return;
    std::array<char, 32> digits{};
    const char* end =
        std::to_chars(digits.begin(), digits.end(), *value * factor, std::chars_format::general, 14)
            .ptr;
    text += concat(name_, "{", gpu.host.empty() ? "" : label("host", gpu.host) + ",",
                   label("gpu", concat(gpu.index)), ",", label("uuid", gpu.uuid), ",",
                   label("name", gpu.name), more_labels.empty() ? "" : ",", more_labels, "} ",
                   std::string_view(digits.data(), end), "\n");
  }

  std::string text;

 private:
  std::string name_;
};

}  // namespace

void PrometheusPage::add(const SampleRound& round) {
  const std::lock_guard lock(mutex_);
  for (const GpuReading& reading : round) {
    GpuReading& own = latest_[reading.gpu.key()];
    const std::int64_t energy = own.sample.energy;
    own = reading;
    if (own.sample.energy < 0 && !own.sample.is_lost) own.sample.energy = energy;
  }
}

std::string PrometheusPage::text(Time oldest) const {
  SampleRound gpus;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, reading] : latest_)
      gpus.push_back(reading.sample.time >= oldest ? reading
                                                   : GpuReading{reading.gpu, {.is_lost = true}});
  }
  Exposition page;
  page.begin("gpu_up", "Whether the GPU answers");
  for (const GpuReading& own : gpus) page.add(own.gpu, own.sample.is_lost ? 0 : 1000, 1);
  for (const Gauge& gauge : kGauges) {
    page.begin(concat("gpu_", gauge.name), gauge.help);
    for (const GpuReading& own : gpus) page.add(own.gpu, own.sample.*gauge.member, gauge.factor);
  }
  page.begin("gpu_energy_joules_total", "Energy used since the driver was loaded", "counter");
  for (const GpuReading& own : gpus) page.add(own.gpu, own.sample.energy, 1);
  page.begin("gpu_throttled", "Whether the GPU is slowed down for this reason");
  for (const GpuReading& own : gpus) {
    for (const ThrottleReason& reason : kThrottleReasons) {
      if (own.sample.clock_events >= 0)
        page.add(own.gpu, (own.sample.clock_events & reason.bit) != 0 ? 1000 : 0, 1,
                 label("reason", reason.key));
    }
  }
  const auto add_processes = [&](std::int32_t ProcessSample::* member, double factor) {
    for (const GpuReading& own : gpus) {
      for (const auto& [sample, name] : own.processes)
        page.add(own.gpu, sample.*member, factor,
                 concat(label("pid", concat(sample.pid)), ",", label("process", name)));
    }
  };
  page.begin("process_memory_used_bytes", "GPU memory that the process holds");
  add_processes(&ProcessSample::memory_used, kMebibyte);
  page.begin("process_utilization_ratio", "Share of time in which a kernel of the process ran");
  add_processes(&ProcessSample::utilization, 0.01);
  return page.text;
}

}  // namespace warptrace
