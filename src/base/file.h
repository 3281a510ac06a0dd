#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace warptrace {

class FileError : public Error {
 public:
  FileError(std::string_view action, std::string_view path, std::error_code code);
  std::error_code code() const { return code_; }

 private:
  std::error_code code_;
};

// An open file, never inherited by child programs. Paths are UTF-8. Failures throw FileError.
class File {
 public:
  enum class Mode {
    kRead,
    kUpdate,     // read and write a file that exists
    kWrite,      // create it if need be, and keep what it holds until truncate()
    kCreateNew,  // fail if it exists
    kAppend,     // create it if need be
  };

  File(std::string path, Mode mode);
  static File standard_input();

  File(File&& other) noexcept
      : path_(std::move(other.path_)), handle_(std::exchange(other.handle_, kClosed)) {}
  File& operator=(File&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  bool is_regular() const;
  std::uint64_t size() const;
  // The same for two files if they are one, whatever their paths.
  std::string identity() const;

  // Fills `buffer` unless the file ends first, and returns how much it read.
  std::size_t read(std::span<char> buffer);
  void write(std::string_view bytes);
  void seek(std::uint64_t offset);
  void truncate(std::uint64_t size);

  // Gives the disk space before `offset` back, where the file system can. Offsets stay as they are.
  void discard_before(std::uint64_t offset);

  // Takes a lock that lasts while the file is open. False if someone else holds it.
  bool try_lock();
  // Whether someone else holds the lock. Asking does not get in the way of others who ask.
  enum class Lock { kFree, kHeld, kUnsupported };
  Lock lock_state();

  // Reports the write errors that some file systems keep until the end.
  void close();

 private:
  static constexpr std::intptr_t kClosed = -1;
  File(std::string path, std::intptr_t handle) : path_(std::move(path)), handle_(handle) {}

  std::string path_;
  std::intptr_t handle_;
};

// For small files.
std::string read_file(const std::string& path);

}  // namespace warptrace
