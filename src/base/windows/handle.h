#pragma once

#include <string_view>
#include <utility>

#include "base/windows/win32.h"

namespace warptrace {

class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE opened) : handle_(opened == INVALID_HANDLE_VALUE ? nullptr : opened) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { close(); }

  HANDLE get() const { return handle_; }
  bool is_open() const { return handle_ != nullptr; }
  void close() {
    if (is_open()) CloseHandle(std::exchange(handle_, nullptr));
  }

 private:
  HANDLE handle_ = nullptr;
};

// A copy that children can be given; not open if there is no such handle.
inline Handle inheritable_copy(HANDLE original) {
  HANDLE copy = nullptr;
  if (original != nullptr && original != INVALID_HANDLE_VALUE) {
    DuplicateHandle(GetCurrentProcess(), original, GetCurrentProcess(), &copy, 0, TRUE,
                    DUPLICATE_SAME_ACCESS);
  }
  return Handle(copy);
}

// A file or folder, without asking for any access, so that it works on one that others hold.
inline Handle look_at(const std::string& path) {
  return Handle(CreateFileW(to_wide_path(path).c_str(), 0,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

// A console stays, since stderr may be the same one.
inline void close_if_pipe(DWORD stream) {
  HANDLE handle = GetStdHandle(stream);
  if (GetFileType(handle) != FILE_TYPE_PIPE) return;
  SetStdHandle(stream, nullptr);
  if (handle != GetStdHandle(STD_ERROR_HANDLE)) CloseHandle(handle);
}

inline bool write_all(HANDLE handle, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(bytes.substr(0, 1U << 20).size());
    if (WriteFile(handle, bytes.data(), size, &count, nullptr) == 0) return false;
  }
  return true;
}

}  // namespace warptrace
