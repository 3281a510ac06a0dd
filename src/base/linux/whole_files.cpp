#include "base/whole_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdio>

#include "base/file.h"
#include "base/linux/errors.h"

namespace warptrace {
namespace {

std::array<char, PATH_MAX> doomed_path;

void remove_and_end(int number) {
  unlink(doomed_path.data());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void remove_if_interrupted(const std::string& path) {
  doomed_path.fill('\0');
  if (path.empty() || path.size() >= doomed_path.size()) return;
  path.copy(doomed_path.data(), path.size());
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    if (std::signal(number, remove_and_end) == SIG_IGN) std::signal(number, SIG_IGN);  // nohup
  }
}

bool is_regular_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_same_file(const std::string& first, const std::string& second) {
  struct stat one{};
  struct stat other{};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

void move_file(const std::string& from, const std::string& to) {
  // A file that was private stays so.
  if (struct stat old{}; stat(to.c_str(), &old) == 0) chmod(from.c_str(), old.st_mode & 0777);
  if (std::rename(from.c_str(), to.c_str()) != 0) throw FileError("write", to, last_error());
}

}  // namespace warptrace
