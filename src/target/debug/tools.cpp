#include "target/debug/tools.h"

#include <algorithm>

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "nvidia/cupti_search.h"

namespace warptrace {

std::string find_program(const std::string& word) {
  if (contains(word, "/") || (kWindows && contains(word, "\\")))
    return is_regular_file(word) ? concat(real_path(parent_path(word)), "/", file_name(word)) : "";
  for (const std::string& folder : environment_paths("PATH")) {
    if (std::string path = concat(folder, "/", word); is_regular_file(path)) return path;
  }
  return {};
}

std::vector<std::string> find_cuda_tool(std::string_view name) {
  std::vector<std::string> folders = environment_paths("PATH");
  std::vector<std::string> roots = cuda_toolkits();
  roots.push_back(environment("CONDA_PREFIX"));
  for (const std::string& root : roots) {
    // On Windows, bin has only a batch file for compute-sanitizer.
    if (!root.empty()) folders.insert(folders.end(), {root + "/bin", concat(root, "/", name)});
  }

  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    const std::string path = real_path(concat(folder, "/", name, kWindows ? ".exe" : ""));
    if (is_regular_file(path) && std::ranges::count(found, path) == 0) found.push_back(path);
  }
  return found;
}

}  // namespace warptrace
