// Which versions fit together. data/compat/README.md explains each column.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/facts.h"

namespace warptrace::setup {

using facts::Os;
using facts::Strings;

struct Architecture {
  Version capability;
  std::string name;
  Version first_toolkit;
  Version last_toolkit;  // unknown while it is supported
  Version last_driver;
  Strings sources;
};

struct GpuModel {
  std::string name;
  Version capability;
  Strings pci_ids;
  Strings sources;
};

struct ToolkitRelease {
  Version version;
  Version driver_linux;
  Version driver_windows;
  Version floor_linux;
  Version floor_windows;
  Version oldest_gpu;
  Version newest_gpu;
  int newest_gcc = 0;
  int newest_clang = 0;
  int oldest_msvc = 0;
  int newest_msvc = 0;
  Strings sources;

  // WSL2 uses the driver of Windows.
  const Version& driver(Os os) const {
    return os == Os::kLinux || !driver_windows ? driver_linux : driver_windows;
  }
  const Version& floor(Os os) const { return os == Os::kLinux ? floor_linux : floor_windows; }
};

struct CudnnRelease {
  Version first;
  int cuda_major = 0;
  Version oldest_gpu;
  Strings sources;
};

// The releases of a framework from `first` to `last`, as built for one CUDA.
struct Build {
  std::string package;
  Version first;
  Version last;
  std::string os;
  Version cuda;  // unknown for a build without GPU support
  Version newest_cuda;
  Version cudnn;
  std::string python;  // "3.9-3.13", or "3.11-"
  Strings architectures;
  bool is_on_pypi = false;
  Strings sources;

  bool covers(const Version& version) const;
  bool is_for(Os system) const;
  bool runs_on_python(const Version& version) const;
};

struct Tables {
  std::vector<Architecture> architectures;
  std::vector<GpuModel> gpus;
  std::vector<ToolkitRelease> toolkits;  // oldest first, as are the next two
  std::vector<CudnnRelease> cudnn;
  std::vector<Build> builds;
};

const Tables& tables();

// Null if the tables do not have it. "12" stands for 12.0.
const ToolkitRelease* find_toolkit(const Version& cuda);
const ToolkitRelease* newest_toolkit_of(int major);
const Architecture* find_architecture(const Version& capability);
const GpuModel* find_gpu_by_pci_id(const std::string& id);

std::vector<const Build*> builds_of(std::string_view package, const Version& version, Os os);

// The newest CUDA that a driver supports in full.
Version cuda_of_driver(const Version& driver, Os os);

// The file by which programs built with `cuda` load "cudart", "cublas" and so on; "" if it has
// none.
std::string library_file(std::string_view library, const Version& cuda, bool is_windows);
std::string cudnn_file(const Version& cudnn, bool is_windows);

// "PyTorch" for "torch".
std::string title_of(std::string_view package);

}  // namespace warptrace::setup
