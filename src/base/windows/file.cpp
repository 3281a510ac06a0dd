#include "base/file.h"

#include <algorithm>

#include "base/system.h"
#include "base/temporary_directory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/windows/win32.h"

#include <winioctl.h>

namespace warptrace {
namespace {

HANDLE native(std::intptr_t handle) {
  return reinterpret_cast<HANDLE>(handle);  // NOLINT(performance-no-int-to-ptr)
}

std::intptr_t open_file(const std::string& path, File::Mode mode) {
  using enum File::Mode;
  DWORD access = GENERIC_WRITE;
  DWORD disposition = mode == kCreateNew ? CREATE_NEW : OPEN_ALWAYS;
  if (mode == kRead || mode == kUpdate) {
    access = mode == kRead ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE;
    disposition = OPEN_EXISTING;
  }
  HANDLE handle = CreateFileW(to_wide_path(path).c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (handle == INVALID_HANDLE_VALUE) {
    const std::error_code error = last_error();  // for a folder it says "access denied"
    throw FileError(mode == kRead ? "open" : "write", path,
                    is_directory(path) ? std::make_error_code(std::errc::is_a_directory) : error);
  }
  if (mode == kAppend) SetFilePointer(handle, 0, nullptr, FILE_END);
  return reinterpret_cast<std::intptr_t>(handle);
}

DWORD at_most_one_call(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1U << 30));
}

// Windows locks keep readers out, so the lock covers one byte far past any content.
OVERLAPPED lock_position() {
  OVERLAPPED position{};
  position.OffsetHigh = 0x7FFFFFFF;
  return position;
}

}  // namespace

File::File(std::string path, Mode mode) : path_(std::move(path)), handle_(open_file(path_, mode)) {}

File File::standard_input() {
  HANDLE copy = INVALID_HANDLE_VALUE;
  DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_INPUT_HANDLE), GetCurrentProcess(), &copy,
                  0, FALSE, DUPLICATE_SAME_ACCESS);
  return {"standard input", reinterpret_cast<std::intptr_t>(copy)};
}

File::~File() {
  if (handle_ != kClosed) CloseHandle(native(handle_));
}

bool File::is_regular() const { return GetFileType(native(handle_)) == FILE_TYPE_DISK; }

std::uint64_t File::size() const {
  LARGE_INTEGER size{};
  if (GetFileSizeEx(native(handle_), &size) == 0) throw FileError("examine", path_, last_error());
  return static_cast<std::uint64_t>(size.QuadPart);
}

std::string File::identity() const { return identity_of(native(handle_)); }

std::size_t File::read(std::span<char> buffer) {
  std::size_t done = 0;
  while (done < buffer.size()) {
    DWORD count = 0;
    if (ReadFile(native(handle_), &buffer[done], at_most_one_call(buffer.size() - done), &count,
                 nullptr) == 0 &&
        GetLastError() != ERROR_BROKEN_PIPE) {
      throw FileError("read", path_, last_error());
    }
    if (count == 0) break;
    done += count;
  }
  return done;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    DWORD count = 0;
    if (WriteFile(native(handle_), bytes.data(), at_most_one_call(bytes.size()), &count, nullptr) ==
        0) {
      throw FileError("write", path_, last_error());
    }
    bytes.remove_prefix(count);
  }
}

void File::seek(std::uint64_t offset) {
  LARGE_INTEGER position{};
  position.QuadPart = static_cast<LONGLONG>(offset);
  if (SetFilePointerEx(native(handle_), position, nullptr, FILE_BEGIN) == 0) {
    throw FileError("seek in", path_, last_error());
  }
}

void File::truncate(std::uint64_t size) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  if (SetFileInformationByHandle(native(handle_), FileEndOfFileInfo, &end, sizeof end) == 0) {
    throw FileError("write", path_, last_error());
  }
}

void File::discard_before(std::uint64_t offset) {
  DWORD ignored = 0;
  FILE_ZERO_DATA_INFORMATION range{};
  range.BeyondFinalZero.QuadPart = static_cast<LONGLONG>(offset);
  if (DeviceIoControl(native(handle_), FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &ignored,
                      nullptr) != 0) {
    DeviceIoControl(native(handle_), FSCTL_SET_ZERO_DATA, &range, sizeof range, nullptr, 0,
                    &ignored, nullptr);
  }
}

bool File::try_lock() {
  OVERLAPPED position = lock_position();
  return LockFileEx(native(handle_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                    &position) != 0 ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

File::Lock File::lock_state() {
  OVERLAPPED position = lock_position();
  if (LockFileEx(native(handle_), LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &position) == 0)
    return GetLastError() == ERROR_LOCK_VIOLATION ? Lock::kHeld : Lock::kUnsupported;
  UnlockFileEx(native(handle_), 0, 1, 0, &position);
  return Lock::kFree;
}

void File::close() {
  if (CloseHandle(native(std::exchange(handle_, kClosed))) == 0) {
    throw FileError("write", path_, last_error());
  }
}

// The user's own temporary folder is private already.
std::string TemporaryDirectory::make(std::string_view prefix) {
  for (Time number = wall_time() / 100 % 1'000'000;; ++number) {
    std::string path = concat(root(), "/", prefix, process_id(), "-", number);
    if (CreateDirectoryW(to_wide_path(path).c_str(), nullptr) != 0) return path;
    const std::error_code error = last_error();
    if (error.value() != ERROR_ALREADY_EXISTS) throw FileError("make a folder in", root(), error);
  }
}

// TMPDIR counts here too, so that one piece of advice holds everywhere.
std::string TemporaryDirectory::root() {
  std::string chosen = environment("TMPDIR");
  if (chosen.find(':') != 1)  // Git's bash may leave a path of its own there
    chosen = to_utf8(read_wide([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); }));
  chosen = real_path(chosen);
  if (chosen.ends_with('/')) chosen.pop_back();
  return chosen;
}

}  // namespace warptrace
