#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

#include "base/nanoseconds.h"

namespace warptrace {

inline std::error_code last_error() {
  return {static_cast<int>(GetLastError()), std::system_category()};
}

// Windows has three errors for a pipe whose reader has gone.
inline std::error_code last_write_error() {
  const DWORD code = GetLastError();
  const bool is_closed =
      code == ERROR_BROKEN_PIPE || code == ERROR_NO_DATA || code == ERROR_PIPE_NOT_CONNECTED;
  return is_closed ? std::make_error_code(std::errc::broken_pipe) : last_error();
}

// Rounded up. Beyond some 49 days it is for ever.
inline DWORD milliseconds(Time duration) {
  return static_cast<DWORD>(
      std::clamp<Time>((duration + kMillisecond - 1) / kMillisecond, 0, INFINITE));
}

inline std::wstring to_wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(
      MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

inline std::string identity_of(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION info{};
  if (GetFileType(file) != FILE_TYPE_DISK || GetFileInformationByHandle(file, &info) == 0)
    return {};
  return std::to_string(info.dwVolumeSerialNumber) + ":" +
         std::to_string(std::uint64_t{info.nFileIndexHigh} << 32 | info.nFileIndexLow);
}

// Calls a function that fills a buffer and returns the length written.
template <class Fill>
std::wstring read_wide(const Fill& fill) {
  constexpr DWORD kLongest = 32768;  // of a path and of a variable
  std::wstring text(kLongest, L'\0');
  text.resize(fill(text.data(), kLongest));
  return text;
}

// A path beyond the 260 characters of old gets the prefix that lifts that limit.
inline std::wstring to_wide_path(std::string_view path) {
  std::wstring wide = to_wide(path);
  const DWORD length = GetFullPathNameW(wide.c_str(), 0, nullptr, nullptr);
  if (length < MAX_PATH - 12 || wide.starts_with(LR"(\\?\)")) return wide;
  const std::wstring full = read_wide([&](wchar_t* buffer, DWORD size) {
    return GetFullPathNameW(wide.c_str(), size, buffer, nullptr);
  });
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

}  // namespace warptrace
