// What the system tells of processes that are not our descendants.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warptrace {

// The spool folders that recorders have open, whatever their TMPDIR. On Windows, none.
std::vector<std::string> spool_folders_in_use();

// The one that the process was started with, which a daemon keeps; or "".
std::string spool_folder_of(std::uint32_t pid);

// 0 if it is unknown.
std::uint32_t parent_process_of(std::uint32_t pid);

// On Windows, each user has a temporary folder of their own, and these say yes.
bool is_our_users_folder(const std::string& path);
bool is_our_users_process(std::uint32_t pid);

}  // namespace warptrace
