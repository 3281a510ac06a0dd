#pragma once

#include <string>

#include "base/nanoseconds.h"

namespace warptrace {

// Also makes the folders above it. Throws FileError.
void make_folders(const std::string& path);

// Windows has no such mark, so there a file counts if it begins as a Linux program does.
bool is_executable(const std::string& path);
void set_executable(const std::string& path, bool executable);

// Sets the time of its last change to now, if it can.
void touch(const std::string& path);
// 0 if it is not known.
Time time_since_change(const std::string& path);

}  // namespace warptrace
