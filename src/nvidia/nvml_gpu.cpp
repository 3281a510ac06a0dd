#include "nvidia/nvml_gpu.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "nvidia/nvml.h"

namespace warptrace::nvml {

struct Functions {
  Status (*handle)(unsigned, Handle*);
  Status (*name)(Handle, char*, unsigned);
  Status (*uuid)(Handle, char*, unsigned);
  Status (*utilization)(Handle, Utilization*);
  Status (*memory_v2)(Handle, MemoryV2*);
  Status (*memory_v1)(Handle, MemoryV1*);
  Status (*temperature)(Handle, Temperature*);
  Status (*old_temperature)(Handle, unsigned, unsigned*);
  Status (*power)(Handle, unsigned*);
  Status (*power_limit)(Handle, unsigned*);
  Status (*clock)(Handle, unsigned, unsigned*);
  Status (*clock_events)(Handle, std::uint64_t*);
  Status (*fan)(Handle, unsigned*);
  Status (*energy)(Handle, std::uint64_t*);
  Status (*pcie)(Handle, unsigned, unsigned*);
  Status (*compute_processes)(Handle, unsigned*, ProcessInfo*);
  Status (*graphics_processes)(Handle, unsigned*, ProcessInfo*);
  Status (*mps_processes)(Handle, unsigned*, ProcessInfo*);
  Status (*max_instances)(Handle, unsigned*);
  Status (*instance)(Handle, unsigned, Handle*);
  Status (*process_utilization)(Handle, ProcessUtilization*, unsigned*, std::uint64_t);
  Status (*gpm_support)(Handle, GpmSupport*);
  Status (*gpm_allocate)(Handle*);
  Status (*gpm_sample)(Handle, Handle);
  Status (*gpm_metrics)(GpmQuery*);
};

namespace {

constexpr unsigned kMaxProcesses = 1024;

Functions bind_all(const Library& library) {
  Functions f{};
  library.bind(f.handle, "nvmlDeviceGetHandleByIndex_v2");
  library.bind(f.name, "nvmlDeviceGetName");
  library.bind(f.uuid, "nvmlDeviceGetUUID");
  library.bind(f.utilization, "nvmlDeviceGetUtilizationRates");
  library.bind(f.memory_v2, "nvmlDeviceGetMemoryInfo_v2");
  library.bind(f.memory_v1, "nvmlDeviceGetMemoryInfo");
  library.bind(f.temperature, "nvmlDeviceGetTemperatureV");
  library.bind(f.old_temperature, "nvmlDeviceGetTemperature");
  library.bind(f.power, "nvmlDeviceGetPowerUsage");
  library.bind(f.power_limit, "nvmlDeviceGetEnforcedPowerLimit");
  library.bind(f.clock, "nvmlDeviceGetClockInfo");
  if (!library.bind(f.clock_events, "nvmlDeviceGetCurrentClocksEventReasons"))
    library.bind(f.clock_events, "nvmlDeviceGetCurrentClocksThrottleReasons");
  library.bind(f.fan, "nvmlDeviceGetFanSpeed");
  library.bind(f.energy, "nvmlDeviceGetTotalEnergyConsumption");
  library.bind(f.pcie, "nvmlDeviceGetPcieThroughput");
  // Not _v3, whose struct had another size in some 535 drivers.
  library.bind(f.compute_processes, "nvmlDeviceGetComputeRunningProcesses_v2");
  library.bind(f.graphics_processes, "nvmlDeviceGetGraphicsRunningProcesses_v2");
  library.bind(f.mps_processes, "nvmlDeviceGetMPSComputeRunningProcesses_v2");
  library.bind(f.max_instances, "nvmlDeviceGetMaxMigDeviceCount");
  library.bind(f.instance, "nvmlDeviceGetMigDeviceHandleByIndex");
  library.bind(f.process_utilization, "nvmlDeviceGetProcessUtilization");
  library.bind(f.gpm_support, "nvmlGpmQueryDeviceSupport");
  library.bind(f.gpm_allocate, "nvmlGpmSampleAlloc");
  library.bind(f.gpm_sample, "nvmlGpmSampleGet");
  library.bind(f.gpm_metrics, "nvmlGpmMetricsGet");
  return f;
}

Error refusal(Status status) {
  if (status == Status::kVersionMismatch) {
    return Error("NVIDIA's kernel module and its libraries are of different versions",
                 "The driver was updated: reboot.");
  }
  if (status == Status::kDriverNotLoaded)
    return Error("NVIDIA's driver is not loaded",
                 "Run nvidia-smi, which loads it or says why not.");
  return Error(concat("NVML does not start (error ", static_cast<int>(status), ")"),
               "Check that nvidia-smi works here. A container needs its GPUs passed in.");
}

}  // namespace

template <class Function, class... Arguments>
bool Gpu::call(Function* function, Arguments... arguments) {
  if (function == nullptr) return false;
  const Status status = handle_ == nullptr ? Status::kGpuIsLost : function(handle_, arguments...);
  is_lost_ |= status == Status::kGpuIsLost;
  return status == Status::kSuccess;
}

template <class Value, class Function, class... Arguments>
std::optional<Value> Gpu::get(Function* function, Arguments... arguments) {
  Value value{};
  return call(function, arguments..., &value) ? std::optional(value) : std::nullopt;
}

Gpu::Gpu(std::shared_ptr<const Functions> functions, unsigned index)
    : functions_(std::move(functions)), index_(index) {
  if (functions_->handle(index, &handle_) != Status::kSuccess) handle_ = nullptr;
  std::array<char, 97> text{};
  if (call(functions_->name, text.data(), 96U)) name_ = text.data();
  if (call(functions_->uuid, text.data(), 96U)) uuid_ = text.data();
}

std::optional<Utilization> Gpu::utilization() { return get<Utilization>(functions_->utilization); }

// They are looked up each time, since an administrator can change them while we run.
std::vector<Gpu> Gpu::mig_instances() {
  std::vector<Gpu> instances;
  const unsigned count = get<unsigned>(functions_->max_instances).value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    if (const auto handle = get<Handle>(functions_->instance, index))
      instances.emplace_back(*this).handle_ = *handle;
  }
  return instances;
}

std::optional<Memory> Gpu::own_memory() {
  if (const auto own = get<MemoryV2>(functions_->memory_v2)) return Memory{own->used, own->total};
  if (const auto own = get<MemoryV1>(functions_->memory_v1)) return Memory{own->used, own->total};
  return std::nullopt;
}

std::optional<Memory> Gpu::memory() {
  std::optional<Memory> sum = own_memory();
  if (sum) return sum;
  for (Gpu& instance : mig_instances()) {
    const std::optional<Memory> part = instance.own_memory();
    if (!part) continue;
    const Memory before = sum.value_or(Memory{});
    sum = Memory{before.used + part->used, before.total + part->total};
  }
  return sum;
}

std::optional<unsigned> Gpu::temperature() {
  if (const auto own = get<Temperature>(functions_->temperature); own && own->degrees >= 0)
    return own->degrees;
  return get<unsigned>(functions_->old_temperature, kGpuSensor);
}

std::optional<unsigned> Gpu::milliwatts() { return get<unsigned>(functions_->power); }
std::optional<unsigned> Gpu::megahertz(unsigned clock) {
  return get<unsigned>(functions_->clock, clock);
}
std::optional<std::uint64_t> Gpu::clock_events() {
  return get<std::uint64_t>(functions_->clock_events);
}
std::optional<unsigned> Gpu::milliwatt_limit() { return get<unsigned>(functions_->power_limit); }
std::optional<unsigned> Gpu::fan_percent() { return get<unsigned>(functions_->fan); }
std::optional<std::uint64_t> Gpu::millijoules() { return get<std::uint64_t>(functions_->energy); }

std::optional<unsigned> Gpu::pcie_kilobytes_per_second(unsigned direction) {
  return get<unsigned>(functions_->pcie, direction);
}

std::optional<Activity> Gpu::activity() {
  const Functions& f = *functions_;
  if (!has_gpm_) {
    const auto allocate = [&f](Handle& sample) {
      return f.gpm_allocate(&sample) == Status::kSuccess;
    };
    has_gpm_ = f.gpm_allocate != nullptr &&
               get<GpmSupport>(f.gpm_support).value_or(GpmSupport{}).is_supported != 0 &&
               std::ranges::all_of(gpm_samples_, allocate);
  }
  if (!*has_gpm_ || f.gpm_metrics == nullptr) return std::nullopt;
  std::swap(gpm_samples_[0], gpm_samples_[1]);
  const bool has_earlier = std::exchange(has_gpm_sample_, call(f.gpm_sample, gpm_samples_[1]));
  if (!has_gpm_sample_) return std::nullopt;
  if (!has_earlier) return Activity{};

  const auto query = std::make_unique<GpmQuery>();
  query->earlier = gpm_samples_[0];
  query->later = gpm_samples_[1];
  for (const unsigned id :
       {kGpmSmActivity, kGpmDramBandwidth, kGpmPcieIn, kGpmPcieOut, kGpmTensorActivity})
    query->metrics[query->count++].id = id;
  if (f.gpm_metrics(query.get()) != Status::kSuccess) return std::nullopt;
  const auto value = [&](std::size_t index) {
    const GpmMetric& metric = query->metrics[index];
    return metric.status == Status::kSuccess ? std::optional(metric.value) : std::nullopt;
  };
  return Activity{value(0), value(1), value(2), value(3), value(4)};
}

// It lists only those that were active.
std::optional<std::map<std::uint32_t, unsigned>> Gpu::process_utilizations() {
  if (functions_->process_utilization == nullptr || handle_ == nullptr) return std::nullopt;
  std::vector<ProcessUtilization> samples(kMaxProcesses);
  unsigned count = kMaxProcesses;
  const Status status =
      functions_->process_utilization(handle_, samples.data(), &count, last_process_time_);
  if (status != Status::kSuccess && status != Status::kNotFound) return std::nullopt;
  samples.resize(status == Status::kSuccess ? std::min(count, kMaxProcesses) : 0);
  std::ranges::sort(samples, {}, &ProcessUtilization::time);
  std::map<std::uint32_t, unsigned> latest;
  for (const ProcessUtilization& sample : samples) {
    if (sample.sm <= 100) latest[sample.pid] = sample.sm;
    last_process_time_ = std::max(last_process_time_, sample.time);
  }
  return latest;
}

// False if NVML refuses to list the compute processes.
bool Gpu::add_processes(std::vector<GpuProcess>& found) {
  bool is_answered = false;
  std::vector<ProcessInfo> listed(kMaxProcesses);
  // Under MPS, the first list has only the server.
  for (auto* list :
       {functions_->compute_processes, functions_->graphics_processes, functions_->mps_processes}) {
    unsigned count = kMaxProcesses;
    if (!call(list, &count, listed.data())) continue;
    is_answered |= list == functions_->compute_processes;
    for (unsigned at = 0; at < std::min(count, kMaxProcesses); ++at) {
      const ProcessInfo& process = listed[at];
      if (std::ranges::count(found, process.pid, &GpuProcess::pid) > 0) continue;
      found.push_back({process.pid, process.memory == UINT64_MAX ? std::nullopt
                                                                 : std::optional(process.memory)});
    }
  }
  return is_answered;
}

std::vector<GpuProcess> Gpu::processes() {
  std::vector<GpuProcess> found;
  if (!add_processes(found)) {
    for (Gpu& instance : mig_instances()) instance.add_processes(found);
  }
  if (auto utilizations = found.empty() ? std::nullopt : process_utilizations()) {
    for (GpuProcess& process : found) process.utilization = (*utilizations)[process.pid];
  }
  return found;
}

System open_system() {
  const std::optional<Library> library = load_library();
  Status (*init)() = nullptr;
  Status (*get_count)(unsigned*) = nullptr;
  Status (*get_driver_version)(char*, unsigned) = nullptr;
  const auto functions =
      std::make_shared<const Functions>(library ? bind_all(*library) : Functions{});
  if (!library || functions->handle == nullptr || !library->bind(init, "nvmlInit_v2") ||
      !library->bind(get_count, "nvmlDeviceGetCount_v2")) {
    throw Error("there is no NVIDIA driver here (its library libnvidia-ml is missing)",
                "Install the driver, or start the container with --gpus all.");
  }
  unsigned count = 0;
  if (const Status status = init(); status != Status::kSuccess) throw refusal(status);
  if (const Status status = get_count(&count); status != Status::kSuccess) throw refusal(status);

  System system;
  std::array<char, 97> version{};
  if (library->bind(get_driver_version, "nvmlSystemGetDriverVersion") &&
      get_driver_version(version.data(), 96) == Status::kSuccess)
    system.driver_version = version.data();
  for (unsigned index = 0; index < count; ++index) {
    Handle handle = nullptr;
    if (functions->handle(index, &handle) != Status::kNoPermission)
      system.gpus.emplace_back(functions, index);
  }
  if (system.gpus.empty())
    throw Error("the driver shows no GPU", "Check that nvidia-smi lists one.");
  return system;
}

}  // namespace warptrace::nvml
