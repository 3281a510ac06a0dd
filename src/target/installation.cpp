#include "target/installation.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

// An archive has them under lib. A wheel has them under libexec, since pip --target drops lib, and
// on Windows pip --user puts programs one folder further down.
std::string own_parts_folder() {
  const std::string prefix = parent_path(parent_path(executable_path()));
  const std::array folders = {prefix + "/libexec/warptrace", prefix + "/lib/warptrace",
                              parent_path(prefix) + "/libexec/warptrace"};
  const auto* found = std::ranges::find_if(folders, [](const std::string& folder) {
    return path_exists(concat(folder, "/", agent_name(own_platform())));
  });
  return found != folders.end() ? *found : folders[1];
}

std::string find_part(std::string_view name) {
  std::string installed = concat(parts_folder(own_platform()), "/", name);
  if (path_exists(installed)) return installed;
  if (std::string beside = concat(parent_path(executable_path()), "/", name); path_exists(beside))
    return beside;
  throw Error(concat(installed, " is missing"),
              "Keep warptrace's bin and lib folders together, or install it again.");
}

}  // namespace

std::string_view version() { return WARPTRACE_VERSION; }

std::string collector_path() { return find_part(collector_name(own_platform())); }

std::string agent_path() { return find_part(agent_name(own_platform())); }

std::string parts_folder(const Platform& platform) {
  return concat(own_parts_folder(), platform == own_platform() ? "" : "/" + platform.name());
}

std::string_view agent_name(const Platform& platform) {
  return platform.is_windows() ? "warptrace-agent.exe" : "warptrace-agent";
}

std::string_view collector_name(const Platform& platform) {
  return platform.is_windows() ? "warptrace-collector.dll" : "libwarptrace-collector.so";
}

}  // namespace warptrace
