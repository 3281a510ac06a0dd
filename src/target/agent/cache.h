// The private folder that the host has put this agent in. Each folder in it is named by a hash.
#pragma once

#include <string>

namespace warptrace::agent {

std::string cache_folder();

// Keeps one of its folders from being cleared for another 30 days.
void mark_as_used(const std::string& folder);

// Removes the folders that were marked, but not in the last 30 days.
void clear_unused_folders();

}  // namespace warptrace::agent
