#include "target/counter_sampler.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <utility>

#include "base/clock_pair.h"
#include "base/text.h"
#include "nvidia/cupti_search.h"
#include "nvidia/nvml_gpu.h"
#include "nvidia/pm_session.h"
#include "trace/counters.h"
#include "trace/sample_round.h"

namespace warptrace {
namespace {

constexpr Time kIntervalForOneGpu = kMillisecond;  // CUPTI takes over 100 us to decode a sample
constexpr Time kSamplesPerRead = 200;
constexpr Time kLongestReadPeriod = 200 * kMillisecond;
constexpr Time kNvmlPeriod = 250 * kMillisecond;
constexpr std::chrono::seconds kCountersStartTimeout{30};
constexpr std::chrono::seconds kCountersStopTimeout{5};

struct MetricSource {
  std::int32_t CounterSample::* counter;
  pm::Wish names;
};

#define WARPTRACE_OF_PEAK(name) name ".avg.pct_of_peak_sustained_elapsed"

// Where a counter has two sources, it is their sum. Never destroyed, since the sampler's thread
// may outlast main.
const std::vector<MetricSource>& metric_sources() {
  static const auto& sources = *new std::vector<MetricSource>{
      {&CounterSample::sm_activity, {WARPTRACE_OF_PEAK("sm__cycles_active")}},
      {&CounterSample::issue, {WARPTRACE_OF_PEAK("sm__inst_executed_realtime")}},
      {&CounterSample::dram,
       {WARPTRACE_OF_PEAK("dram__read_throughput"), WARPTRACE_OF_PEAK("dram__sectors_read")}},
      {&CounterSample::dram,
       {WARPTRACE_OF_PEAK("dram__write_throughput"), WARPTRACE_OF_PEAK("dram__sectors_write")}},
      {&CounterSample::tensor,
       {WARPTRACE_OF_PEAK("sm__pipe_tensor_cycles_active_realtime"),
        WARPTRACE_OF_PEAK("sm__pipe_tensor_cycles_active")}},
      {&CounterSample::occupancy,
       {WARPTRACE_OF_PEAK("tpc__warps_active_shader_cs_realtime"),
        WARPTRACE_OF_PEAK("sm__warps_active_realtime")}},
      {&CounterSample::fp64,
       {WARPTRACE_OF_PEAK("TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime"),
        WARPTRACE_OF_PEAK("sm__pipe_fp64_cycles_active"),
        WARPTRACE_OF_PEAK("smsp__inst_executed_pipe_fp64")}},
      {&CounterSample::l2, {WARPTRACE_OF_PEAK("lts__t_sectors")}},
      {&CounterSample::pcie_in,
       {"pcie__read_bytes.sum.per_second", "PCI.TriageCompute.pcie__read_bytes.sum.per_second"}},
      {&CounterSample::pcie_out,
       {"pcie__write_bytes.sum.per_second", "PCI.TriageCompute.pcie__write_bytes.sum.per_second"}},
      {&CounterSample::nvlink_in, {"nvlrx__bytes.sum.per_second"}},
      {&CounterSample::nvlink_out, {"nvltx__bytes.sum.per_second"}},
  };
  return sources;
}

#undef WARPTRACE_OF_PEAK

CounterSample sample_of(Time start, Time end, std::span<const std::size_t> wishes,
                        std::span<const double> values) {
  std::array<std::optional<double>, kCounters.size()> sums;
  for (std::size_t at = 0; at < values.size(); ++at) {
    std::optional<double>& sum = sums[index_of(metric_sources()[wishes[at]].counter)];
    sum = sum.value_or(0) + values[at];
  }
  CounterSample sample{.start = start, .end = end};
  for (std::size_t index = 0; index < kCounters.size(); ++index) {
    if (const std::optional<double>& sum = sums[index])
      kCounters[index].set(sample, kCounters[index].is_share() ? *sum : *sum / 1e6);
  }
  return sample;
}

// An idle GPU's samples become one, which keeps the minutes before the first kernel small.
void append(std::vector<CounterSample>& samples, const CounterSample& sample) {
  const auto is_idle = [](const CounterSample& one) {
    constexpr std::int32_t kChatterMegabytesPerSecond = 100;
    return one.sm_activity == 0 && one.dram <= 1 &&
           std::max({one.pcie_in, one.pcie_out, one.nvlink_in, one.nvlink_out}) <
               kChatterMegabytesPerSecond;
  };
  if (!samples.empty() && is_idle(samples.back()) && is_idle(sample) &&
      sample.start - samples.back().end < duration(sample)) {
    samples.back().end = sample.end;
  } else {
    samples.push_back(sample);
  }
}

TraceClock cupti_clock;  // CUPTI's callback takes no argument

std::uint64_t now_for_cupti() { return static_cast<std::uint64_t>(cupti_clock.now()); }

cupti::Functions load_sampling_cupti(const CaptureSettings& capture) {
  bool found_older = false;
  try {
    return load_cupti(capture.cupti_path,
                      {.driver = cuda::driver_version(),
                       .oldest_gpu = capture.oldest_gpu,
                       .newest_gpu = capture.newest_gpu},
                      [&](const cupti::Functions& candidate) {
                        if (candidate.version >= pm::kOldestCupti)
                          return candidate.register_clock(now_for_cupti);
                        found_older = true;
                        throw pm::cupti_is_too_old();
                      });
  } catch (const Error&) {
    if (found_older) throw pm::cupti_is_too_old();
    throw;
  }
}

}  // namespace

std::span<const pm::Wish> wished_metrics() {
  static const auto& wishes = *[] {
    auto* all = new std::vector<pm::Wish>;
    for (const MetricSource& source : metric_sources()) all->push_back(source.names);
    return all;
  }();
  return wishes;
}

struct CounterSampler::Shared {
  struct Gpu {
    SampledGpu identity;
    std::vector<CounterSample> samples;
  };

  Settings settings;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Gpu> gpus;  // as NVML lists them
  std::vector<std::string> failures;
  std::optional<Time> origin;  // of the recording, on the clock of `settings`
  std::uint64_t overflows = 0;
  bool has_started = false;
  bool should_stop = false;
  bool holds_counters = false;

  void update(const auto& change) {
    const std::lock_guard lock(mutex);
    change();
    changed.notify_all();
  }

  // False if it is time to stop.
  bool sleep(Time length) {
    std::unique_lock lock(mutex);
    return !changed.wait_for(lock, std::chrono::nanoseconds(length),
                             [this] { return should_stop; });
  }

  void fail(const Error& error) {
    update([&] {
      failures.push_back(concat(
          has_started ? "The GPU's counters stop early: " : "The recording has no GPU counters: ",
          error.with_fix()));
    });
  }

  void hand_over(std::size_t gpu, std::span<const CounterSample> samples) {
    const CaptureSettings& capture = settings.capture;
    const std::lock_guard lock(mutex);
    if (!origin) return;
    for (CounterSample sample : samples) {
      sample.start -= *origin;
      sample.end -= *origin;
      if (sample.start >= capture.delay && sample.end - capture.delay < capture.duration)
        append(gpus[gpu].samples, sample);
    }
  }

  void run() {
    nvml::System system;
    try {
      system = nvml::open_system();
      update([&] {
        for (const nvml::Gpu& gpu : system.gpus)
          gpus.push_back({{static_cast<std::int32_t>(gpu.index()), gpu.name(), gpu.uuid()}});
      });
      if (settings.uses_cupti) sample_with_cupti(system);
    } catch (const Error& error) {
      if (settings.uses_cupti) fail(error);
    }
    update([this] {
      has_started = true;
      holds_counters = false;
    });
    if (settings.uses_nvml) sample_with_nvml(system.gpus);
  }

  void sample_with_cupti(const nvml::System& system) {
    const cuda::Driver driver;
    int count = 0;
    driver.check(driver.init(0), "start CUDA");
    driver.check(driver.device_count(&count), "count the GPUs");
    cupti_clock = settings.capture.clock;
    const pm::Profiler profiler(load_sampling_cupti(settings.capture));
    profiler.call(pm::Initialize{});

    // The work of decoding stays the same however many GPUs there are.
    const Time interval = settings.interval > 0 ? settings.interval : count * kIntervalForOneGpu;
    std::list<std::pair<std::size_t, pm::Session>> sessions;
    for (int device = 0; device < count; ++device) {
      // NVML lists whole GPUs only.
      const auto gpu = std::ranges::find(system.gpus, driver.uuid_of(device), &nvml::Gpu::uuid);
      if (gpu == system.gpus.end()) throw pm::refusal(pm::Status::kMig);
      sessions.emplace_back(
          std::piecewise_construct, std::forward_as_tuple(gpu - system.gpus.begin()),
          std::forward_as_tuple(profiler, driver, device, wished_metrics(), interval));
    }
    update([this] { has_started = holds_counters = true; });

    std::vector<CounterSample> samples;
    for (bool goes_on = true; goes_on;) {
      goes_on = sleep(std::min(kSamplesPerRead * interval, kLongestReadPeriod));
      for (auto& [gpu, session] : sessions) {
        const std::span wishes = session.wishes();
        const bool is_whole = session.read([&](Time start, Time end, std::span<const double> all) {
          samples.push_back(sample_of(start, end, wishes, all));
        });
        hand_over(gpu, std::exchange(samples, {}));
        if (!is_whole) update([this] { ++overflows; });
      }
    }
  }

  void sample_with_nvml(std::vector<nvml::Gpu>& sources) {
    std::vector<Time> last_read(sources.size());
    bool has_any = false;
    do {
      for (std::size_t gpu = 0; gpu < sources.size(); ++gpu) {
        const std::optional<nvml::Activity> activity = sources[gpu].activity();
        const Time now = settings.capture.clock.now();
        CounterSample sample{.start = std::exchange(last_read[gpu], now), .end = now};
        has_any |= activity.has_value();
        if (!activity || !activity->sm_percent) continue;
        for (const auto& [member, value] :
             {std::pair(&CounterSample::sm_activity, activity->sm_percent),
              {&CounterSample::tensor, activity->tensor_percent},
              {&CounterSample::dram, activity->dram_percent}})
          kCounters[index_of(member)].set(sample, value.value_or(-1));
        hand_over(gpu, {&sample, 1});
      }
    } while (has_any && sleep(kNvmlPeriod));
  }
};

CounterSampler::CounterSampler(Settings settings) : shared_(std::make_shared<Shared>()) {
  shared_->settings = std::move(settings);
  start_background_thread("counters", [shared = shared_] { shared->run(); });
  if (!shared_->settings.uses_cupti) return;
  std::unique_lock lock(shared_->mutex);
  if (shared_->changed.wait_for(lock, kCountersStartTimeout,
                                [this] { return shared_->has_started; }))
    return;
  lock.unlock();
  shared_->fail(Error("the driver does not answer", "See dmesg; a hung GPU needs a reboot."));
}

CounterSampler::~CounterSampler() { stop(); }

void CounterSampler::begin(const TraceClock& clock) {
  const std::lock_guard lock(shared_->mutex);
  const auto [own, theirs] = read_together([this] { return shared_->settings.capture.clock.now(); },
                                           [&clock] { return clock.now(); });
  shared_->origin = own - theirs;
}

std::vector<std::string> CounterSampler::drain(BatchBuilder& builder) {
  const std::lock_guard lock(shared_->mutex);
  for (Shared::Gpu& gpu : shared_->gpus) {
    if (gpu.samples.empty()) continue;
    const Index stream = stream_naming(builder, gpu.identity);
    for (const CounterSample& sample : std::exchange(gpu.samples, {}))
      builder.rows().counter_samples.emplace_back(sample).stream = stream;
  }
  if (shared_->overflows > 0) {
    builder.add_notice("counters-lost",
                       "The GPU's counters have {count} gap(s), since they came faster than they "
                       "were read. The kernels' figures hold; for unbroken tracks, give a longer "
                       "--counter-interval.",
                       std::exchange(shared_->overflows, 0));
  }
  for (const std::string& failure : shared_->failures) builder.add_notice("no-counters", failure);
  return std::exchange(shared_->failures, {});
}

void CounterSampler::stop() {
  std::unique_lock lock(shared_->mutex);
  if (std::exchange(shared_->should_stop, true)) return;
  shared_->changed.notify_all();
  shared_->changed.wait_for(lock, kCountersStopTimeout,
                            [this] { return !shared_->holds_counters; });
}

}  // namespace warptrace
