#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/linux/errors.h"
#include "base/system.h"
#include "base/temporary_directory.h"
#include "base/text.h"

namespace warptrace {
namespace {

int open_flags(File::Mode mode) {
  switch (mode) {
    case File::Mode::kRead:
      return O_RDONLY;
    case File::Mode::kUpdate:
      return O_RDWR;
    case File::Mode::kWrite:
      return O_WRONLY | O_CREAT;
    case File::Mode::kCreateNew:
      return O_WRONLY | O_CREAT | O_EXCL;
    case File::Mode::kAppend:
      return O_WRONLY | O_CREAT | O_APPEND;
  }
  return O_RDONLY;
}

int descriptor(std::intptr_t handle) { return static_cast<int>(handle); }

struct stat status_of(std::intptr_t handle, const std::string& path) {
  struct stat status{};
  if (fstat(descriptor(handle), &status) != 0) throw FileError("examine", path, last_error());
  return status;
}

}  // namespace

File::File(std::string path, Mode mode)
    : path_(std::move(path)),
      handle_(retry([&] { return open(path_.c_str(), open_flags(mode) | O_CLOEXEC, 0666); })) {
  if (handle_ < 0) throw FileError(mode == Mode::kRead ? "open" : "write", path_, last_error());
  // With a standard stream closed, its number is free, and messages would end up in this file.
  if (handle_ <= STDERR_FILENO) {
    const int low = descriptor(handle_);
    handle_ = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(low);
  }
}

File File::standard_input() {
  return {"standard input", std::intptr_t{fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)}};
}

File::~File() {
  if (handle_ != kClosed) ::close(descriptor(handle_));
}

bool File::is_regular() const { return S_ISREG(status_of(handle_, path_).st_mode); }

std::uint64_t File::size() const {
  return static_cast<std::uint64_t>(status_of(handle_, path_).st_size);
}

std::string File::identity() const {
  const struct stat status = status_of(handle_, path_);
  return concat(status.st_dev, ":", status.st_ino);
}

std::size_t File::read(std::span<char> buffer) {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count =
        retry([&] { return ::read(descriptor(handle_), &buffer[done], buffer.size() - done); });
    if (count < 0) throw FileError("read", path_, last_error());
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        retry([&] { return ::write(descriptor(handle_), bytes.data(), bytes.size()); });
    if (count < 0) throw FileError("write", path_, last_error());
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::seek(std::uint64_t offset) {
  if (lseek(descriptor(handle_), static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw FileError("seek in", path_, last_error());
  }
}

void File::truncate(std::uint64_t size) {
  if (retry([&] { return ftruncate(descriptor(handle_), static_cast<off_t>(size)); }) != 0) {
    throw FileError("write", path_, last_error());
  }
}

void File::discard_before(std::uint64_t offset) {
  constexpr int kPunchHoleAndKeepSize = 0x3;  // glibc 2.17 has no names for these
  fallocate(descriptor(handle_), kPunchHoleAndKeepSize, 0, static_cast<off_t>(offset));
}

// A file system without locks counts as unlocked.
bool File::try_lock() {
  return flock(descriptor(handle_), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

File::Lock File::lock_state() {
  if (flock(descriptor(handle_), LOCK_SH | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? Lock::kHeld : Lock::kUnsupported;
  flock(descriptor(handle_), LOCK_UN);
  return Lock::kFree;
}

void File::close() {
  if (::close(descriptor(std::exchange(handle_, kClosed))) != 0 && errno != EINTR) {
    throw FileError("write", path_, last_error());
  }
}

std::string TemporaryDirectory::make(std::string_view prefix) {
  std::string path = concat(root(), "/", prefix, "XXXXXX");
  if (mkdtemp(path.data()) == nullptr) throw FileError("make a folder in", root(), last_error());
  return path;
}

std::string TemporaryDirectory::root() {
  const std::string chosen = environment("TMPDIR");
  return chosen.empty() ? "/tmp" : real_path(chosen);
}

}  // namespace warptrace
