#include "base/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "base/system.h"

namespace warptrace {
namespace {

SharedMemory map_whole(int descriptor, std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return nullptr;
  madvise(start, size, MADV_DONTFORK);
  return {static_cast<char*>(start), [size](char* bytes) { munmap(bytes, size); }};
}

}  // namespace

SharedMemory create_shared_memory(const std::string& path, std::size_t size) {
  if (file_size_limit() < size) return nullptr;
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return nullptr;
  // Touching a page for which the disk has no room would raise SIGBUS.
  SharedMemory memory =
      posix_fallocate(file, 0, static_cast<off_t>(size)) == 0 ? map_whole(file, size) : nullptr;
  close(file);
  if (!memory) unlink(path.c_str());
  return memory;
}

SharedMemory open_shared_memory(const std::string& path, std::size_t size) {
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  if (file < 0) return nullptr;
  struct stat status{};
  const bool is_whole = fstat(file, &status) == 0 && std::cmp_equal(status.st_size, size);
  SharedMemory memory = is_whole ? map_whole(file, size) : nullptr;
  close(file);
  return memory;
}

}  // namespace warptrace
