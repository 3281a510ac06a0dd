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
  Version release;           // os-release's VERSION_ID
  std::string architecture;  // "x86_64" or "aarch64"
  Version glibc;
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
  std::string module_kernel;  // which module_on_disk is built for; "" if only sources tell of it
  Version module_sources;     // the newest that DKMS could build
  std::optional<bool> is_open_module;
  std::optional<bool> lets_user_profile;
  bool has_mig_instances = false;
};

// A symbol that a binary needs, and that it gets from some copies of its libraries at most. One
// stands for all that have the same providers.
struct Import {
  std::string symbol;   // "" if it is the version itself that the library must define
  std::string version;  // "GLIBC_2.32"
  std::string library;  // the file name of the one that should have it, where that can be told
  Strings providers;    // the binaries that have it
};

// What release 0.1.0 wrote in place of imports, at the copy that lacks the symbol.
struct MissingSymbol {
  std::string symbol;
  std::string wanted_by;
};

// One of NVIDIA's libraries, or a binary that a GPU package loads.
struct Binary {
  std::string path;
  std::string target;  // where links lead, if elsewhere
  Version version;
  bool is_32_bit = false;
  std::string soname;
  Strings needed;
  Strings rpath;
  Strings runpath;
  std::vector<MissingSymbol> lacks;  // from_json() turns these into imports
  std::vector<Import> imports;
  Strings opens;       // NVIDIA's libraries that it names in order to load them itself
  std::string damage;  // why it cannot be loaded

  const std::string& real_path() const { return target.empty() ? path : target; }
};

struct Loader {
  Strings cache;            // ld.so.cache's entries for the binaries, in its order
  Strings configured;       // the folders that ld.so.conf names
  Strings default_folders;  // the system's own
  bool has_cache = false;
  bool has_all_libraries = false;  // else `needed` lists only NVIDIA's and what leads to them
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
  // From its own math_functions.h. With one, an unknown glibc means that none is known to clash.
  bool has_math_header = false;
  Version newest_glibc;
};

struct Compiler {
  std::string kind;  // "gcc", "clang" or "msvc"
  Version version;   // MSVC's is its _MSC_VER, such as 1939
  std::string path;
  bool is_default = false;  // the one that nvcc will run
};

// What a package says that it needs of another.
struct Pin {
  std::string name;
  std::string specifier;     // ">=9.8,<10"; "" for any version
  bool is_optional = false;  // for one of its extras, or as conda's constraint
};

struct Package {
  std::string name;  // in lower case, with dashes
  std::string version;
  std::string installer;  // "pip", "uv" or "conda"
  std::string folder;
  std::string build;       // conda's
  std::vector<Pin> pins;   // on the packages that have to do with the GPU
  Strings binaries;        // those that its Python code loads, and that lead to CUDA or a framework
  std::string variant;     // what its version.py adds to the version, such as "cu128" or "cpu"
  Strings lost_files;      // the names of libraries that it has installed, and that are gone
  bool is_direct = false;  // installed from a file, a folder or a repository, and not from an index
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

// A library that several packages install, each with another content.
struct SharedFile {
  std::string path;
  Strings owners;
  std::string written_by;  // the owner whose copy is there, if that can be told
};

struct Python {
  std::string executable;
  Version version;
  std::string conda_prefix;
  Strings folders;                // where it finds packages, in order
  std::vector<Package> packages;  // the frameworks, NVIDIA's, and those built on them
  std::vector<Framework> frameworks;
  std::vector<SharedFile> shared_files;
  std::string made_by;      // "uv", "conda", "mamba" or "micromamba"
  bool is_managed = false;  // by the distribution, so that pip refuses to install into it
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
  // The entries of LD_PRELOAD, which spaces separate too.
  Strings preloads() const;
  // The variable that adds to the search for libraries.
  std::string library_variable() const { return is_windows() ? "PATH" : "LD_LIBRARY_PATH"; }
};

std::string to_json(const Machine& machine);

// Throws Error, saying what is wrong with the text.
Machine from_json(std::string_view text);

// Without the user's name, the host's name or any UUID. The rules judge it as they did before.
Machine anonymous(Machine machine);

}  // namespace warptrace::facts
