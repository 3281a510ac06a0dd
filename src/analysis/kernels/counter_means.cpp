#include "analysis/kernels/counter_means.h"

#include <algorithm>
#include <vector>

namespace warptrace {
namespace {

// The kernel that had a sample to itself, and for how long it ran in it.
struct Occupant {
  KernelPool pool;
  Time time = 0;
};

// `running` are in order of their start. Other work is tolerated up to a twentieth of the kernel's
// time, or a memset between its launches would cost most samples.
std::optional<Occupant> sole_occupant(const Trace& trace,
                                      const std::vector<const Operation*>& running,
                                      const CounterSample& sample) {
  const auto overlap = [&](const Operation* one) {
    return std::min(one->end, sample.end) - std::max(one->start, sample.start);
  };
  if (running.empty()) return std::nullopt;
  const Operation& longest = **std::ranges::max_element(running, {}, overlap);
  const KernelPool pool = pool_of(trace, longest);
  Coverage own;
  Time all = 0;
  for (const Operation* one : running) {
    accumulate(all, std::max<Time>(overlap(one), 0));
    if (overlap(one) > 0 && pool_of(trace, *one) == pool)
      own.add(std::max(one->start, sample.start), std::min(one->end, sample.end));
  }
  if (trace.work_of(longest).kind != WorkKind::kKernel || own.total() <= duration(sample) / 2 ||
      all - own.total() > own.total() / 20)
    return std::nullopt;
  return Occupant{pool, own.total()};
}

}  // namespace

void CounterMeans::add(const CounterSample& sample, Time active) {
  ++samples_;
  sums_.resize(kCounters.size());
  for (std::size_t index = 0; index < kCounters.size(); ++index) {
    if (const std::optional<double> value = kCounters[index].of(sample)) {
      sums_[index].total += *value * static_cast<double>(duration(sample));
      sums_[index].time += static_cast<double>(active);
    }
  }
}

void CounterMeans::add(const CounterMeans& more) {
  if (more.sums_.empty()) return;
  samples_ += more.samples_;
  sums_.resize(kCounters.size());
  for (std::size_t index = 0; index < kCounters.size(); ++index) {
    sums_[index].total += more.sums_[index].total;
    sums_[index].time += more.sums_[index].time;
  }
}

std::optional<double> CounterMeans::of(std::int32_t CounterSample::* member) const {
  const std::size_t index = index_of(member);
  if (sums_.empty() || sums_[index].time <= 0) return std::nullopt;
  const double mean = sums_[index].total / sums_[index].time;
  return kCounters[index].is_share() ? std::min(mean, 100.0) : mean;
}

std::vector<CounterMeans> mean_counters(const Trace& trace, const std::vector<Interval>& spans) {
  std::vector<CounterMeans> means(spans.size());
  for (const CounterSample& sample : trace.counter_samples) {
    const Index device = trace.device_of(sample);
    const Interval span = spans[device];
    if (sample.start >= span.start && sample.start < span.end && sample.end <= span.end)
      means[device].add(sample, duration(sample));
  }
  return means;
}

// Nsight Compute also takes 60% as the mark of a limit.
std::optional<KernelLimits> limits_of(const CounterMeans& kernel) {
  constexpr std::uint64_t kMinSamples = 4;
  constexpr double kAtLimit = 60;
  constexpr double kFarFromLimit = 40;
  constexpr double kMostSms = 50;
  const std::optional<double> memory = kernel.of(&CounterSample::dram);
  const std::optional<double> issue = kernel.of(&CounterSample::issue);
  if (kernel.samples() < kMinSamples || !memory || !issue) return std::nullopt;
  KernelLimits limits{*memory, std::max({*issue, kernel.of(&CounterSample::tensor).value_or(0),
                                         kernel.of(&CounterSample::fp64).value_or(0)})};
  const double nearest = std::max(limits.memory, limits.compute);
  if (nearest >= kAtLimit) {
    limits.bound = limits.memory > limits.compute ? Bound::kMemory : Bound::kCompute;
  } else if (nearest < kFarFromLimit) {
    limits.bound = kernel.of(&CounterSample::sm_activity).value_or(100) < kMostSms
                       ? Bound::kGrid
                       : Bound::kLatency;
  }
  return limits;
}

KernelPool pool_of(const Trace& trace, const Operation& kernel) {
  const Work& work = trace.work_of(kernel);
  return {work.name, 2 * block_count(work) < trace.multiprocessors_for(kernel)};
}

CounterMeans KernelCounters::of(StringId name) const {
  CounterMeans means;
  for (auto pool = by_pool.lower_bound({name}); pool != by_pool.end() && pool->first.name == name;
       ++pool)
    means.add(pool->second);
  return means;
}

KernelCounters::KernelCounters(const Trace& trace, Interval window) {
  // Beyond this, the GPU is evidently shared, and looking at them all would take quadratic time.
  constexpr std::size_t kMaxCarriedOver = 64;
  struct Gpu {
    std::vector<const Operation*> operations;
    std::size_t next = 0;
    std::vector<const Operation*> running;
    Time crowded_until = -kForever;
  };
  // NVML's samples have no issue rate, and are too long to tell kernels apart.
  const auto is_fine = [](const CounterSample& sample) { return sample.issue >= 0; };
  if (std::ranges::none_of(trace.counter_samples, is_fine)) return;
  std::vector<Gpu> gpus(trace.devices.size());
  for (const Operation& operation : trace.operations)
    gpus[trace.device_of(operation)].operations.push_back(&operation);

  for (const CounterSample& sample : starting_in(trace.counter_samples, window)) {
    Gpu& gpu = gpus[trace.device_of(sample)];
    std::erase_if(gpu.running, [&](const Operation* one) { return one->end <= sample.start; });
    for (; gpu.running.size() > kMaxCarriedOver; gpu.running.pop_back())
      gpu.crowded_until = std::max(gpu.crowded_until, gpu.running.back()->end);
    for (; gpu.next < gpu.operations.size() && gpu.operations[gpu.next]->start < sample.end;
         ++gpu.next) {
      if (gpu.operations[gpu.next]->end > sample.start)
        gpu.running.push_back(gpu.operations[gpu.next]);
    }
    if (!is_fine(sample) || sample.start < gpu.crowded_until) continue;
    if (const std::optional<Occupant> kernel = sole_occupant(trace, gpu.running, sample))
      by_pool[kernel->pool].add(sample, kernel->time);
  }
}

}  // namespace warptrace
