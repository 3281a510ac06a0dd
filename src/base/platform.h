#pragma once

#include <cstdint>
#include <string>

namespace warptrace {

enum class OperatingSystem : std::uint8_t { kLinux, kWin32 };

// What a program must be built for to run on a machine.
struct Platform {
  OperatingSystem os = OperatingSystem::kLinux;
  std::string cpu;  // as Linux's uname says it

  bool operator==(const Platform&) const = default;

  bool is_windows() const { return os == OperatingSystem::kWin32; }
  std::string name() const { return (is_windows() ? "windows-" : "linux-") + cpu; }
};

inline Platform own_platform() {
#if defined(_WIN32)
  return {OperatingSystem::kWin32, "x86_64"};
#elif defined(__x86_64__)
  return {OperatingSystem::kLinux, "x86_64"};
#elif defined(__aarch64__)
  return {OperatingSystem::kLinux, "aarch64"};
#else
#error "CUDA 12 runs on x86-64 and AArch64 only"
#endif
}

}  // namespace warptrace
