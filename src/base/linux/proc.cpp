#include "base/linux/proc.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/text.h"

namespace warptrace {

// Not through File, whose exceptions are too slow for files that are often gone.
std::string read_proc_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(file, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), static_cast<std::size_t>(count));
  close(file);
  return text;
}

std::string read_proc_link(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  const ssize_t length = readlink(path.c_str(), target.data(), target.size());
  target.resize(static_cast<std::size_t>(std::max<ssize_t>(length, 0)));
  return target;
}

ProcStat read_proc_stat(const std::string& folder) {
  const std::string stat = read_proc_file(folder + "/stat");
  const std::size_t name_end = stat.rfind(')');  // the name may hold blanks and brackets
  if (name_end == std::string::npos) return {};
  const auto fields = split(std::string_view(stat).substr(name_end + 1), ' ');
  if (fields.size() < 3) return {};
  return {fields[0].front(), parse_number<std::uint32_t>(fields[1]).value_or(0),
          parse_number<std::uint32_t>(fields[2]).value_or(0)};
}

ProcStat read_proc_stat(std::uint32_t pid) { return read_proc_stat(concat("/proc/", pid)); }

std::optional<std::string> read_proc_status(std::uint32_t pid, std::string_view field) {
  const std::string status = read_proc_file(concat("/proc/", pid, "/status"));
  const std::string start = concat(field, ":");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(start)) return std::string(trim(line.substr(start.size())));
  }
  return std::nullopt;
}

}  // namespace warptrace
