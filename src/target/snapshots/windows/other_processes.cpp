#include "target/snapshots/other_processes.h"

#include "base/windows/handle.h"

// After windows.h.
#include <tlhelp32.h>

namespace warptrace {

std::vector<std::string> spool_folders_in_use() { return {}; }

std::string spool_folder_of(std::uint32_t /*pid*/) { return {}; }

std::uint32_t parent_process_of(std::uint32_t pid) {
  const Handle processes(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL found = Process32FirstW(processes.get(), &entry); found != 0;
       found = Process32NextW(processes.get(), &entry)) {
    if (entry.th32ProcessID == pid) return entry.th32ParentProcessID;
  }
  return 0;
}

bool is_our_users_folder(const std::string& /*path*/) { return true; }
bool is_our_users_process(std::uint32_t /*pid*/) { return true; }

}  // namespace warptrace
