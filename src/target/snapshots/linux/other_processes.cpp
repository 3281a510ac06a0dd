#include "target/snapshots/other_processes.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "trace/spool.h"

namespace warptrace {

std::vector<std::string> spool_folders_in_use() {
  std::vector<std::string> folders;
  for (const std::string& name : list_directory("/proc")) {
    const auto pid = parse_number<std::uint32_t>(name);
    if (!pid || !process_name(*pid).starts_with("warptrace")) continue;
    for (const std::string& descriptor : list_directory(concat("/proc/", name, "/fd"))) {
      const std::string path = read_proc_link(concat("/proc/", name, "/fd/", descriptor));
      if (file_name(path) == kSettingsFile) folders.push_back(parent_path(path));
    }
  }
  return folders;
}

std::string spool_folder_of(std::uint32_t pid) {
  const std::string variables = read_proc_file(concat("/proc/", pid, "/environ"));
  const std::string start = concat(kSpoolVariable, "=");
  for (const std::string_view variable : split(variables, '\0')) {
    if (variable.starts_with(start)) return std::string(variable.substr(start.size()));
  }
  return {};
}

std::uint32_t parent_process_of(std::uint32_t pid) { return read_proc_stat(pid).parent; }

bool is_our_users_folder(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

bool is_our_users_process(std::uint32_t pid) { return is_our_users_folder(concat("/proc/", pid)); }

}  // namespace warptrace
