// What the probe finds on a machine, and all that doctor's rules may know about it.
//
// Paths are those that the machine's own programs see, written with forward slashes. An empty
// string or an unknown Version means "not established". docs/doctor.md specifies the JSON form.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/version.h"

namespace warptrace::facts {

using Strings = std::vector<std::string>;

enum class Os { kLinux, kWsl, kWindows };

struct System {
  Os os = Os::kLinux;
  std::string description;  // "Ubuntu 22.04.4 LTS"
  Strings distributions;    // os-release's ID, then its ID_LIKE
  bool is_running = true;   // false for files under --root
  bool is_container = false;
  bool is_wsl1 = false;
  std::string user;
  std::string host;
};

struct Gpu {
  std::string name;
  Version capability;
  std::string pci_id;  // "1eb8"
};

// What happened when a child process loaded the driver and started CUDA.
struct Trial {
  enum class Outcome { kNotTried, kWorks, kNoLibrary, kFails, kHangs, kCrashes };

  Outcome outcome = Outcome::kNotTried;
  int error = 0;        // CUDA's number
  std::string message;  // the driver's, the loader's or the signal's own words
  Version cuda;         // the newest that the driver supports
  Version driver;       // according to NVML
  std::vector<Gpu> gpus;
};

struct Driver {
  Version loaded_module;
  Version module_on_disk;
  bool nouveau_is_loaded = false;
  bool has_secure_boot = false;
  Strings device_files;  // which of /dev/nvidiactl, /dev/nvidia-uvm and /dev/dxg exist
  Strings packages;      // the Linux driver's, in dpkg's database
  Trial trial;
};

// A symbol that another binary takes from a library of this name, and that this copy lacks.
struct MissingSymbol {
  std::string symbol;
  std::string wanted_by;
};

// One of NVIDIA's libraries, or a program or library that leads to one.
struct Binary {
  std::string path;
  std::string target;  // where links lead, if elsewhere
  Version version;
  bool is_32_bit = false;
  std::string soname;
  Strings needed;  // only those that are NVIDIA's or lead to them
  Strings rpath;
  Strings runpath;
  std::vector<MissingSymbol> lacks;

  const std::string& real_path() const { return target.empty() ? path : target; }
};

struct Loader {
  Strings cache;            // ld.so.cache's entries for NVIDIA's libraries, in its order
  Strings configured;       // the folders that ld.so.conf names
  Strings default_folders;  // the system's own
  bool has_cache = false;
};

struct Toolkit {
  std::string root;
  Strings aliases;  // such as /usr/local/cuda
  Version version;
  std::string kind;  // "toolkit"; or "system", "conda" or "shared", which hold other things too
  std::string nvcc;
  Strings library_folders;
  std::string cupti_folder;
  // From its own host_config.h.
  int newest_gcc = 0;
  int newest_clang = 0;
  int oldest_msvc = 0;
  int newest_msvc = 0;
};

struct Compiler {
  std::string kind;  // "gcc", "clang" or "msvc"
  Version version;   // MSVC's is its _MSC_VER, such as 1939
  std::string path;
  bool is_default = false;  // the one that nvcc will run
};

struct Package {
  std::string name;  // in lower case, with dashes
  std::string version;
  std::string installer;  // "pip", "uv" or "conda"
  std::string folder;
  std::string build;  // conda's
};

struct Framework {
  std::string name;  // "torch", "tensorflow", "jax", "cupy" or "onnxruntime"
  Package package;
  std::optional<bool> has_cuda;
  Version cuda;  // what it was built with
  Version cudnn;
  Strings architectures;  // "sm_86", "compute_90"
  Strings binaries;       // those that load NVIDIA's libraries, in the order of loading
  Strings preloads;       // the libraries that its Python code takes from NVIDIA's wheels: "cublas"
};

struct Python {
  std::string executable;
  Version version;
  std::string conda_prefix;
  Strings folders;                // where it finds packages, in order
  std::vector<Package> packages;  // the frameworks and NVIDIA's
  std::vector<Framework> frameworks;
};

struct Machine {
  System system;
  std::map<std::string, std::string> environment;  // only the variables that matter to CUDA
  std::vector<Gpu> gpus;                           // as the OS lists them
  Driver driver;
  Loader loader;
  std::vector<Binary> binaries;
  std::map<std::string, std::string> folder_links;  // searched folders that are reached by a link
  std::vector<Toolkit> toolkits;
  std::vector<Compiler> compilers;
  Python python;
  Strings notes;  // what could not be read

  bool is_windows() const { return system.os == Os::kWindows; }
  // "" if it is not set.
  std::string variable(const std::string& name) const;
  // The folders that a variable such as PATH lists.
  Strings search_path(const std::string& name) const;
  // The variable that adds to the search for libraries.
  std::string library_variable() const { return is_windows() ? "PATH" : "LD_LIBRARY_PATH"; }
};

std::string to_json(const Machine& machine);

// Throws Error, saying what is wrong with the text.
Machine from_json(std::string_view text);

// Without the user's name, the host's name or any UUID. The rules judge it as they did before.
Machine anonymous(Machine machine);

}  // namespace warptrace::facts
