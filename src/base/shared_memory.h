#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace warptrace {

// A file that two processes have mapped. Once mapped, it needs no descriptor, path or permission.
// Both functions give null where it cannot be had, and always on Windows.
using SharedMemory = std::shared_ptr<char>;

// Its disk space is reserved, and it starts as zeros. Forked children do not get it.
SharedMemory create_shared_memory(const std::string& path, std::size_t size);

// Null also while the file is still being created.
SharedMemory open_shared_memory(const std::string& path, std::size_t size);

}  // namespace warptrace
