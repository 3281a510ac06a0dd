#include "nvidia/pm_library.h"

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace::pm {
namespace {

// CUPTI asks for it by its bare name, which finds only a copy that is loaded already.
void load_beside(const cupti::Functions& cupti, const char* name) {
  const std::string file = kWindows ? concat(name, ".dll") : concat("lib", name, ".so");
  const std::string path = concat(parent_path(cupti.path), "/", file);
  if (!path_exists(path)) {
    throw Error(concat("there is no ", file, " beside ", cupti.path),
                "Install the whole CUPTI package, or name another with --cupti.");
  }
  const Library stays_loaded(path);
}

}  // namespace

Error refusal(Status status) {
  switch (status) {
    case Status::kNoPermission:
      return Error("the driver lets only administrators read them",
                   kWindows ? "Allow access for all users in the NVIDIA Control Panel, under "
                              "Developer > Manage GPU Performance Counters."
                            : "Run as root or with CAP_SYS_ADMIN (docker run --cap-add SYS_ADMIN), "
                              "or put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` into "
                              "/etc/modprobe.d/nvidia-profiling.conf and reboot.");
    case Status::kMig:
      return Error("a MIG instance has no counters of its own", "Record on a GPU without MIG.");
    case Status::kWsl:
      return Error("WSL2 does not pass them on", "Record on Linux or on Windows itself.");
    case Status::kVirtualGpu:
    case Status::kNoPermissionOnVirtualGpu:
      return Error("this virtual GPU does not offer them",
                   "Ask its administrator to enable profiling, or record on a whole GPU.");
    case Status::kConfidentialComputing:
      return Error("confidential computing hides them", "Record on a GPU without it.");
    case Status::kNotSupported:
      return Error("this GPU or driver cannot sample them",
                   "Nsight Compute may still read them for single kernels.");
    default:
      return Error(status == Status::kHardwareBusy
                       ? "another program holds them"
                       : concat("CUPTI refused with error ", static_cast<std::uint32_t>(status),
                                ", as it does when another program holds them"),
                   "End other profilers, and pause DCGM with `dcgmi profile --pause`. Of several "
                   "recorders on one GPU, give only one --counters.");
  }
}

Error gpu_is_too_old() {
  return Error("they need compute capability 7.5 or more", "Record on a newer GPU.");
}

Error cupti_is_too_old() {
  return Error(concat("they need CUPTI ", kOldestCupti.text(), " or newer"),
               "Install one that the driver supports, and name it with --cupti.");
}

Profiler::Profiler(const cupti::Functions& cupti) : cupti_(cupti.library) {
  if (cupti.version < kOldestCupti) throw cupti_is_too_old();
  load_beside(cupti, "nvperf_host");
  load_beside(cupti, "nvperf_target");
}

Profiler::Function Profiler::find(const char* function) const {
  Function found = nullptr;
  if (!cupti_.bind(found, function))
    throw Error(concat("this CUPTI has no ", function), "Name another with --cupti.");
  return found;
}

// Empty if the GPU lacks one of them, or they take several passes.
Bytes Profiler::config_for(const char* chip, const Bytes& availability,
                           const std::vector<const char*>& metrics) const {
  OpenHost open{.chip = chip, .availability = availability.empty() ? nullptr : availability.data()};
  if (attempt(open) != Status::kSuccess) throw refusal(Status::kNotSupported);
  Bytes config;
  AddMetrics add{.host = open.host, .metrics = metrics.data(), .metric_count = metrics.size()};
  if (GetConfigSize size{.host = open.host};
      attempt(add) == Status::kSuccess && attempt(size) == Status::kSuccess) {
    config.resize(size.config_size);
    call(GetConfig{.host = open.host, .config_size = config.size(), .config = config.data()});
    if (call(CountPasses{.config_size = config.size(), .config = config.data()}).passes != 1)
      config.clear();
  }
  call(CloseHost{.host = open.host});
  return config;
}

OnePass Profiler::fit_into_one_pass(const char* chip, const Bytes& availability,
                                    std::span<const Wish> wishes) const {
  OnePass pass;
  for (std::size_t wish = 0; wish < wishes.size(); ++wish) {
    for (const char* name : wishes[wish]) {
      pass.metrics.push_back(name);
      if (Bytes config = config_for(chip, availability, pass.metrics); !config.empty()) {
        pass.config = std::move(config);
        pass.wishes.push_back(wish);
        break;
      }
      pass.metrics.pop_back();
    }
  }
  return pass;
}

}  // namespace warptrace::pm
