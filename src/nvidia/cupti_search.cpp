#include "nvidia/cupti_search.h"

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "base/error.h"
#include "base/library.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_files.h"

namespace warptrace {
namespace {

using Paths = std::vector<std::string>;

constexpr std::string_view kFilePattern = kWindows ? "cupti64_*.dll" : "libcupti.so*";

void append(Paths& paths, const Paths& more) {
  paths.insert(paths.end(), more.begin(), more.end());
}

// Sorts "cuda-12.10" before "cuda-12.9", and both before "cuda-9.2".
Paths newest_first(Paths paths) {
  const auto padded = [](const std::string& path) {
    std::string key;
    for (std::size_t at = 0; at < path.size();) {
      const std::size_t end = std::min(path.find_first_not_of("0123456789", at), path.size());
      if (end > at) key += static_cast<char>('0' + end - at);
      key.append(path, at, end - at + 1);
      at = end + 1;
    }
    return key;
  };
  std::ranges::stable_sort(paths, std::greater{}, padded);
  return paths;
}

Paths files_under(const Paths& roots, std::initializer_list<std::string_view> folders) {
  Paths files;
  for (const std::string& root : roots) {
    for (const std::string_view folder : folders) {
      append(files, newest_first(find_paths(root, concat(folder, "/", kFilePattern))));
    }
  }
  return files;
}

Paths in_folders(const Paths& folders) { return files_under(folders, {""}); }

Paths in_toolkits(const Paths& roots) {
  return files_under(roots, {"extras/CUPTI/lib64", "lib64", "lib", "targets/*/lib", "Library/bin"});
}

Paths in_site_packages(const Paths& sites) {
  return files_under(sites,
                     {"nvidia/cu1*/lib", "nvidia/cu1*/bin/*", "nvidia/cuda_cupti/lib",
                      "nvidia/cuda_cupti/bin", "torch/lib", "triton/backends/nvidia/lib/cupti"});
}

Paths in_python_prefixes(const Paths& prefixes) {
  Paths sites;
  for (const std::string& prefix : prefixes) {
    append(sites, newest_first(find_paths(prefix, "lib/python3*/*-packages")));
    append(sites, find_paths(prefix, "Lib/site-packages"));
  }
  return in_site_packages(sites);
}

Paths variables(std::initializer_list<const char*> names) {
  Paths values;
  for (const char* name : names) append(values, environment_paths(name));
  return values;
}

Paths prefixes_on_path() {
  Paths prefixes;
  for (const std::string& folder : environment_paths("PATH"))
    prefixes.push_back(parent_path(folder));
  return prefixes;
}

Paths already_loaded() {
  Paths loaded = loaded_libraries();
  std::erase_if(loaded, [](const std::string& path) {
    return !matches_wildcard(file_name(path), kFilePattern);
  });
  return loaded;
}

// In the Python environment that the program loads from, or beside its CUDA runtime.
Paths program_own() {
  Paths sites;
  Paths toolkits;
  for (const std::string& library : loaded_libraries()) {
    constexpr std::string_view kPackages = "-packages/";
    if (const std::size_t at = library.find(kPackages); at != std::string::npos) {
      const std::string site = library.substr(0, at + kPackages.size() - 1);
      if (std::ranges::find(sites, site) == sites.end()) sites.push_back(site);
    }
    if (contains(file_name(library), "cudart"))
      toolkits.push_back(parent_path(parent_path(library)));
  }
  Paths files = in_site_packages(sites);
  append(files, in_toolkits(toolkits));
  append(files, in_folders({parent_path(executable_path())}));
  append(files, in_folders(environment_paths(kWindows ? "PATH" : "LD_LIBRARY_PATH")));
  return files;
}

Paths from_toolkits() {
  Paths files = in_toolkits(cuda_toolkits());
  append(files, files_under({"/usr"}, {"lib/*-linux-gnu", "lib64"}));
  return files;
}

Paths from_wheels() {
  Paths prefixes = variables({"VIRTUAL_ENV", "CONDA_PREFIX"});
  append(prefixes, prefixes_on_path());
  for (const std::string& home : environment_paths("HOME")) prefixes.push_back(home + "/.local");
  Paths files = in_site_packages(environment_paths("PYTHONPATH"));
  append(files, in_python_prefixes(prefixes));
  return files;
}

// What the extras of our own wheel bring, also if its environment is not the active one. This code
// is in PREFIX/bin, or in PREFIX/libexec/warptrace.
Paths beside_warptrace() {
  const std::string own = module_at(reinterpret_cast<std::uintptr_t>(&beside_warptrace)).path;
  const std::string above = parent_path(parent_path(own));
  const Paths prefix = {file_name(above) == "libexec" ? parent_path(above) : above};
  Paths files = in_python_prefixes(prefix);
  append(files, in_site_packages(prefix));  // pip --target
  return files;
}

Paths from_conda() {
  Paths prefixes = environment_paths("CONDA_PREFIX");
  append(prefixes, prefixes_on_path());
  return in_toolkits(prefixes);
}

Paths lent() {
  const std::string path = environment(kSpareCuptiVariable);
  return path.empty() ? Paths{} : Paths{path};
}

// CUPTI 11.8 gives the same version number as 12.0, and older copies are not worth loading.
bool is_named_before_12(const std::string& path) {
  const std::string name = file_name(real_path(path));
  return std::ranges::any_of(std::array{"*.so.9.*", "*.so.10.*", "*.so.11*", "*201*.*", "*2020.*",
                                        "*2021.*", "*2022.1*", "*2022.2*", "*2022.3*"},
                             [&](const char* pattern) { return matches_wildcard(name, pattern); });
}

cupti::Functions load_if_it_fits(const std::string& path, const CuptiNeeds& needs) {
  if (is_named_before_12(path)) throw Error("it is older than CUDA 12.0");
  cupti::Functions candidate(path);
  if (const auto reason = why_cupti_does_not_fit(candidate.version, needs)) {
    candidate.library.unload();
    throw Error(*reason);
  }
  return candidate;
}

}  // namespace

std::vector<std::string> cuda_toolkits() {
  Paths roots = variables({"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"});
  for (const std::string& folder : environment_paths("PATH")) {
    for (const std::string& nvcc : find_paths(folder, kWindows ? "nvcc.exe" : "nvcc")) {
      roots.push_back(parent_path(parent_path(real_path(nvcc))));
    }
  }
  for (const char* pattern :
       {"usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "opt/nvidia/hpc_sdk/*/*/cuda/*"}) {
    append(roots, newest_first(find_paths("", pattern)));
  }
  for (const std::string& programs : environment_paths("ProgramFiles")) {
    append(roots, newest_first(find_paths(programs, "NVIDIA GPU Computing Toolkit/CUDA/v*")));
  }
  return roots;
}

bool search_cupti_files(const std::function<bool(const std::string&)>& accept) {
  std::set<std::string> offered;
  for (const auto source : {already_loaded, program_own, from_toolkits, from_wheels, from_conda,
                            beside_warptrace, lent}) {
    for (const std::string& path : source()) {
      if (offered.insert(real_path(path)).second && accept(path)) return true;
    }
  }
  return false;
}

std::vector<std::string> cupti_files_at(const std::string& path) {
  if (!is_directory(path)) return path_exists(path) ? Paths{path} : Paths{};
  Paths files = in_folders({path});
  append(files, in_toolkits({path}));
  append(files, in_site_packages({path}));
  append(files, in_python_prefixes({path}));
  std::set<std::string> seen;  // one library usually has several names
  std::erase_if(files,
                [&](const std::string& file) { return !seen.insert(real_path(file)).second; });
  return files;
}

std::string checked_cupti_option(const std::string& path) {
  if (path.empty()) return path;
  if (cupti_files_at(path).empty()) {
    throw Error(concat("--cupti: there is no CUPTI at ", path),
                concat("Name a ", kWindows ? "cupti64 DLL" : "libcupti.so",
                       " or its folder, or leave the option out to have one found."));
  }
  return real_path(path);
}

bool cupti_fits(const std::string& path, const CuptiNeeds& needs) {
  try {
    load_if_it_fits(path, needs);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool may_fit_by_name(const std::string& path, const CuptiNeeds& needs) {
  if (is_named_before_12(path)) return false;
  // The loader's name for it, which has the major version, is the file's own or a link beside it.
  for (const std::string& name : in_folders({parent_path(path)})) {
    const auto major = parse_number<int>(std::string_view(name).substr(name.rfind('.') + 1));
    if (major && file_name(name) == concat("libcupti.so.", *major) && is_same_file(name, path))
      return !why_cupti_does_not_fit({.major = *major, .minor = INT_MAX}, needs);
  }
  return true;
}

cupti::Functions load_cupti(const std::string& chosen, const CuptiNeeds& needs,
                            const std::function<cupti::Result(const cupti::Functions&)>& start) {
  std::optional<cupti::Functions> loaded;
  std::vector<std::string> refusals;
  const auto attempt = [&](const std::string& path) {
    try {
      cupti::Functions candidate = load_if_it_fits(path, needs);
      const cupti::Result result = start(candidate);
      if (result == cupti::Result::kMultipleSubscribers) throw CuptiInUse();
      if (result != cupti::Result::kSuccess) {
        throw Error(concat("it does not start with this driver: ", candidate.describe(result)));
      }
      loaded = std::move(candidate);
    } catch (const Error& error) {
      refusals.push_back(concat(path, ": ", error.what()));
    }
    return loaded.has_value();
  };

  const bool found = chosen.empty() ? search_cupti_files(attempt)
                                    : std::ranges::any_of(cupti_files_at(chosen), attempt);
  if (found && loaded) return *std::move(loaded);
  // With GPUs of very different ages, settle for a copy that suits one end of the range.
  if (needs.oldest_gpu < needs.newest_gpu) {
    return load_cupti(
        chosen,
        {.driver = needs.driver, .oldest_gpu = needs.newest_gpu, .newest_gpu = needs.oldest_gpu},
        start);
  }
  throw Error(refusals.empty() ? "NVIDIA's tracing library CUPTI was not found"
                               : concat("no CUPTI fits this machine (", join(refusals, "; "), ")"),
              how_to_get_cupti(needs));
}

}  // namespace warptrace
