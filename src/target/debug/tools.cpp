#include "target/debug/tools.h"

#include <algorithm>

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

bool is_file(const std::string& path) { return path_exists(path) && !is_directory(path); }

// Shorter numbers first, so that cuda-9.2 comes before cuda-12.4.
std::vector<std::string> newest_first(std::vector<std::string> paths) {
  std::ranges::sort(paths, std::greater(),
                    [](const std::string& path) { return std::pair(path.size(), path); });
  return paths;
}

}  // namespace

std::string find_program(const std::string& word) {
  if (contains(word, "/") || (kWindows && contains(word, "\\")))
    return is_file(word) ? concat(real_path(parent_path(word)), "/", file_name(word)) : "";
  for (const std::string& folder : environment_paths("PATH")) {
    if (std::string path = concat(folder, "/", word); is_file(path)) return path;
  }
  return {};
}

std::vector<std::string> find_cuda_tool(std::string_view name) {
  std::vector<std::string> folders = environment_paths("PATH");
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
    roots.push_back(environment(variable));
  const auto add_roots = [&roots](const std::string& parent, std::string_view pattern) {
    for (const std::string& root : newest_first(find_paths(parent, pattern))) roots.push_back(root);
  };
  if constexpr (kWindows) {
    add_roots(environment("ProgramW6432"), "NVIDIA GPU Computing Toolkit/CUDA/v*");
  } else {
    add_roots("/usr/local", "cuda");
    add_roots("/usr/local", "cuda-*");
    add_roots("/opt", "cuda*");
  }
  for (const std::string& root : roots) {
    // On Windows, bin has only a batch file for compute-sanitizer.
    if (!root.empty()) folders.insert(folders.end(), {root + "/bin", concat(root, "/", name)});
  }

  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    const std::string path = real_path(concat(folder, "/", name, kWindows ? ".exe" : ""));
    if (is_file(path) && std::ranges::count(found, path) == 0) found.push_back(path);
  }
  return found;
}

}  // namespace warptrace
