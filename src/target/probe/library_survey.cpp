#include <algorithm>
#include <map>

#include "base/spelling.h"
#include "base/text.h"
#include "protocol/facts_names.h"
#include "target/probe/binary_file.h"
#include "target/probe/surveys.h"

namespace warptrace::probe {
namespace {

using facts::Binary;
using facts::folder_of;
using facts::Machine;
using facts::name_of;
using facts::nvidia_library;

bool is_drivers(std::string_view library) { return library == "cuda" || library == "nvidia-ml"; }

// The frameworks' own libraries that lie between their modules and NVIDIA's.
bool leads_to_nvidia(const std::string& name) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"torch", "c10", "caffe2", "tensorflow", "magma",
                                              "onnxruntime"},
      [&](std::string_view part) { return contains(name, part); });
}

// Windows numbers driver 551.61 as 31.0.15.5161.
Version driver_version_of(const Version& file) {
  if (file.size() != 4) return {};
  const int digits = file.part(2) % 10 * 10000 + file.part(3);
  return Version(concat(digits / 100, digits % 100 < 10 ? ".0" : ".", digits % 100));
}

// What packages that hold a library are called, after "nvidia-" or "lib".
std::string component_of(const std::string& library) {
  if (library == "cudart") return "cuda-runtime";
  if (library == "cupti" || library == "nvrtc") return "cuda-" + library;
  return library == "cublaslt" ? "cublas" : library.substr(0, library.find('_'));
}

class LibrarySurvey {
 public:
  LibrarySurvey(Tree& tree, Machine& machine) : tree_(tree), machine_(machine) {}

  void run() {
    for (const facts::Framework& framework : machine_.python.frameworks) {
      for (const std::string& path : framework.binaries) add(path);
    }
    if (!machine_.is_windows()) add(machine_.python.executable, Damage::kExpected);
    for (const std::string& path : machine_.loader.cache) add(path);
    for (const std::string& path : machine_.search_path("LD_PRELOAD")) {
      if (!nvidia_library(name_of(path)).empty()) add(path);
    }
    for (const std::string& site : machine_.python.folders) {
      if (tree_.real_path(site) != site) machine_.folder_links[site] = tree_.real_path(site);
    }
    for (const std::string& folder : starting_folders()) scan(folder);
    // Following a binary's own search path can add more binaries.
    for (std::size_t next = 0; next < found_.size();) follow(Binary(found_[next++]));
    find_missing_symbols();
    machine_.binaries.insert(machine_.binaries.end(), found_.begin(), found_.end());
  }

 private:
  enum class Damage { kNoted, kExpected };
  static constexpr std::size_t kMaxBinaries = 5000;

  Strings starting_folders() {
    Strings folders = machine_.search_path(machine_.library_variable());
    add_new(folders, machine_.loader.configured);
    add_new(folders, machine_.loader.default_folders);
    const auto add_under = [&](const std::string& root, std::initializer_list<const char*> parts) {
      for (const char* pattern : parts) add_new(folders, tree_.find(root, pattern));
    };
    for (const facts::Toolkit& toolkit : machine_.toolkits) {
      add_new(folders, toolkit.library_folders);
      add_new(folders, toolkit.cupti_folder);
      add_under(toolkit.root, {"compat"});
    }
    for (const std::string& site : machine_.python.folders)
      add_under(site, {"nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/x86_64", "torch/lib"});
    add_under(machine_.python.conda_prefix, {"lib", "Library/bin"});
    add_under(tree_.own_path(machine_.variable("CUDNN_PATH")), {"", "lib", "lib64", "bin"});
    if (machine_.is_windows()) {
      add_new(folders, folder_of(machine_.python.executable));
      add_under("C:",
                {"Program Files/NVIDIA/CUDNN/v*/bin", "Program Files/NVIDIA/CUDNN/v*/bin/*.*/x64",
                 "Program Files/NVIDIA/CUDNN/v*/bin/*.*", "tools/cuda/bin"});
    } else {
      add_under("/", {"usr/lib/wsl/lib", "usr/local/cuda*/compat", "usr/local/nvidia/lib64",
                      "usr/local/cudnn*/lib*", "opt/cudnn*/lib*"});
    }
    return folders;
  }

  void scan(const std::string& entry) {
    if (!scanned_.insert(entry).second) return;
    const bool is_relative = !entry.starts_with('/') && !facts::has_drive(entry);
    const std::string folder = tree_.real_path(is_relative ? tree_.own_path(entry) : entry);
    if (folder.empty()) return;
    if (folder != entry) machine_.folder_links[entry] = folder;
    for (const std::string& name : tree_.list(folder)) {
      const std::string library = nvidia_library(name);
      // Nothing asks for cuDNN's parts or for most libraries by their full or bare names.
      const bool is_for_linking = name.ends_with(".so") && library != "cuda";
      const bool is_full_name = facts::version_in_name(name).size() > 2 && !name.ends_with(".dll");
      if (!library.empty() && !is_for_linking && (!is_full_name || library == "cuda"))
        add(concat(folder, "/", name));
    }
  }

  void follow(const Binary& binary) {
    Strings folders = {folder_of(binary.real_path())};
    const std::string& origin =
        binary.path == machine_.python.executable ? binary.real_path() : binary.path;
    for (const Strings* entries : {&binary.rpath, &binary.runpath}) {
      for (const std::string& entry : *entries)
        add_new(folders, facts::expand_origin(entry, folder_of(origin)));
    }
    for (const std::string& folder : folders) {
      scan(folder);
      for (const std::string& name : binary.needed) add(concat(folder, "/", name));
    }
  }

  // Binaries are listed under their real folder, so that each has one path.
  void add(const std::string& given, Damage damage = Damage::kNoted) {
    const std::string real = tree_.real_path(given);
    if (real.empty() || found_.size() == kMaxBinaries) return;
    const std::string folder = tree_.real_path(folder_of(given));
    if (folder != folder_of(given)) machine_.folder_links[folder_of(given)] = folder;
    const std::string path = concat(folder, "/", name_of(given));
    if (!added_.insert(path).second) return;

    Linkage linkage;
    try {
      if (auto file = tree_.open(real)) linkage = BinaryFile::open(*std::move(file))->linkage();
    } catch (const Error& error) {
      if (damage == Damage::kNoted) tree_.note(concat("cannot read ", real, ": ", error.what()));
    }
    std::erase_if(linkage.needed, [](const std::string& name) {
      return contains(name, "/") || (nvidia_library(name).empty() && !leads_to_nvidia(name));
    });
    found_.push_back({.path = path,
                      .target = real == path ? "" : real,
                      .version = version_of(path, real, linkage),
                      .is_32_bit = linkage.is_32_bit,
                      .soname = linkage.soname,
                      .needed = linkage.needed,
                      .rpath = linkage.rpath,
                      .runpath = linkage.runpath});
  }

  Version cudnn_header_version(const std::string& folder, int major) {
    Strings headers;
    for (std::string root = folder_of(folder);
         root.size() > 2 && headers.empty() &&
         std::ranges::count(folder.substr(root.size()), '/') <= 3;
         root = folder_of(root)) {
      for (const char* pattern :
           {"include/cudnn_version*.h", "include/*/cudnn_v*.h", "include/cudnn.h"})
        add_new(headers, tree_.find(root, pattern));
    }
    for (const std::string& path : headers) {
      const std::string text = tree_.text(path);
      if (defined_number(text, "CUDNN_MAJOR") != major) continue;
      return Version(concat(major, ".", defined_number(text, "CUDNN_MINOR"), ".",
                            defined_number(text, "CUDNN_PATCHLEVEL")));
    }
    return {};
  }

  Version package_version(const std::string& path, const std::string& library) const {
    const std::string component = component_of(library);
    const bool is_13 = contains(path, "/nvidia/cu13/");
    for (const facts::Package& package : machine_.python.packages) {
      const bool is_its_wheel =
          facts::is_within(path, tree_.real_path(package.folder) + "/nvidia") &&
          (is_13 ? package.name == "nvidia-" + component
                 : matches_wildcard(package.name, concat("nvidia-", component, "-cu1*")));
      const bool is_its_conda_package =
          !package.build.empty() && facts::is_within(path, package.folder) &&
          !contains(path, "-packages/") &&
          (package.name == component || package.name == "lib" + component);
      // CUDA 11's and 12's wheels share their folders.
      const int named = facts::version_in_name(name_of(path)).major_part();
      const Version version(package.version);
      if ((is_its_wheel || is_its_conda_package) && (named > 99 || named == version.major_part()))
        return version;
    }
    return {};
  }

  Version version_of(const std::string& path, const std::string& real, const Linkage& linkage) {
    const std::string library = nvidia_library(name_of(path));
    if (library.empty()) return {};
    Version named = facts::version_in_name(name_of(real));
    if (is_drivers(library)) {
      if (machine_.is_windows()) return driver_version_of(linkage.file_version);
      return named.major_part() > 100 ? named : Version();
    }
    if (named.size() > 2) return named;
    if (Version packaged = package_version(real, library)) return packaged;
    if (library.starts_with("cudnn")) {
      if (linkage.file_version.major_part() == named.major_part())
        return linkage.file_version.first(3);
      if (Version stated = cudnn_header_version(folder_of(real), named.major_part())) return stated;
    }
    return machine_.is_windows() && library != "cudnn" ? Version() : named;
  }

  const Symbols& symbols_of(const Binary& binary) {
    const auto [entry, is_new] = symbols_.try_emplace(binary.real_path());
    try {
      if (auto file = is_new ? tree_.open(binary.path) : std::nullopt)
        entry->second = BinaryFile::open(*std::move(file))->symbols();
    } catch (const Error& error) {
      tree_.note(concat("cannot read ", binary.real_path(), ": ", error.what()));
    }
    return entry->second;
  }

  // A symbol belongs to a library if its version says so, or if some copy of the library has it.
  void compare_copies(const Binary& user, const std::string& name,
                      const std::vector<Binary*>& copies) {
    for (Binary* copy : copies) {
      const std::set<std::string>& exports = symbols_of(*copy).exports;
      for (const Symbols::Import& import : symbols_of(user).imports) {
        const auto has_it = [&](const Binary* other) {
          return symbols_of(*other).exports.contains(import.name);
        };
        const bool belongs = import.library.empty() ? std::ranges::any_of(copies, has_it)
                                                    : import.library == name && !exports.empty();
        if (!belongs || exports.contains(import.name)) continue;
        copy->lacks.push_back({import.name, user.path});
        break;
      }
    }
  }

  void find_missing_symbols() {
    std::map<std::string, std::vector<Binary*>> copies;
    for (Binary& binary : found_) {
      const std::string library = nvidia_library(name_of(binary.path));
      if (!library.empty() && !is_drivers(library) && !binary.is_32_bit)
        copies[name_of(binary.path)].push_back(&binary);
    }
    for (const Binary& user : found_) {
      for (const std::string& name : user.needed) {
        if (copies.contains(name)) compare_copies(user, name, copies[name]);
      }
    }
  }

  Tree& tree_;
  Machine& machine_;
  std::vector<Binary> found_;
  std::set<std::string> added_;
  std::set<std::string> scanned_;
  std::map<std::string, Symbols> symbols_;
};

}  // namespace

void survey_libraries(Tree& tree, Machine& machine) { LibrarySurvey(tree, machine).run(); }

}  // namespace warptrace::probe
