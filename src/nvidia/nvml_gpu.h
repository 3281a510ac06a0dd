#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nvidia/nvml_abi.h"

namespace warptrace::nvml {

struct Functions;

struct Memory {
  std::uint64_t used = 0;
  std::uint64_t total = 0;
};

struct GpuProcess {
  std::uint32_t pid = 0;
  std::optional<std::uint64_t> memory;
  std::optional<unsigned> utilization;
};

// Means since the last time that they were asked for.
struct Activity {
  std::optional<double> sm_percent;
  std::optional<double> dram_percent;
  std::optional<double> pcie_in_mib;
  std::optional<double> pcie_out_mib;
  std::optional<double> tensor_percent;
};

// One GPU's sensors. Each is missing on some GPU, driver or OS. One thread at a time may use it.
class Gpu {
 public:
  Gpu(std::shared_ptr<const Functions> functions, unsigned index);

  unsigned index() const { return index_; }
  const std::string& name() const { return name_; }
  const std::string& uuid() const { return uuid_; }

  // Whether a call has said so since the last time that this was asked.
  bool take_loss() { return std::exchange(is_lost_, false); }

  // These take microseconds.
  std::optional<Utilization> utilization();
  std::optional<Memory> memory();
  std::optional<unsigned> temperature();
  std::optional<unsigned> milliwatts();
  std::optional<unsigned> megahertz(unsigned clock);
  std::optional<std::uint64_t> clock_events();

  // These may take milliseconds.
  std::optional<unsigned> milliwatt_limit();
  std::optional<unsigned> fan_percent();
  std::optional<std::uint64_t> millijoules();
  std::optional<unsigned> pcie_kilobytes_per_second(unsigned direction);
  std::optional<Activity> activity();
  std::vector<GpuProcess> processes();

 private:
  template <class Function, class... Arguments>
  bool call(Function* function, Arguments... arguments);
  template <class Value, class Function, class... Arguments>
  std::optional<Value> get(Function* function, Arguments... arguments);
  std::optional<std::map<std::uint32_t, unsigned>> process_utilizations();

  // Under MIG, an ordinary user may ask only the instances for memory and processes.
  std::vector<Gpu> mig_instances();
  std::optional<Memory> own_memory();
  bool add_processes(std::vector<GpuProcess>& found);

  std::shared_ptr<const Functions> functions_;
  unsigned index_;
  Handle handle_ = nullptr;
  std::string name_;
  std::string uuid_;
  bool is_lost_ = false;
  std::uint64_t last_process_time_ = 0;
  std::optional<bool> has_gpm_;
  std::array<Handle, 2> gpm_samples_{};
  bool has_gpm_sample_ = false;
};

struct System {
  std::string driver_version;
  std::vector<Gpu> gpus;  // those that we may open, numbered as by nvidia-smi
};

// NVML stays in use until the process ends. Throws Error with the cause and the fix.
System open_system();

}  // namespace warptrace::nvml
