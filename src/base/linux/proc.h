// Reads /proc, whose processes may end at any moment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warptrace {

// "" if it cannot be read.
std::string read_proc_file(const std::string& path);
std::string read_proc_link(const std::string& path);

struct ProcStat {
  char state = 0;  // as `ps` shows it: 'R' if it runs, 'T' if it is stopped, and so on
  std::uint32_t parent = 0;
  std::uint32_t group = 0;
};

// `folder` is a process's or a thread's. All is 0 if there is no such thing.
ProcStat read_proc_stat(const std::string& folder);
ProcStat read_proc_stat(std::uint32_t pid);

// A line of the file "status", by the name before its colon.
std::optional<std::string> read_proc_status(std::uint32_t pid, std::string_view field);

}  // namespace warptrace
