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

#ifdef __aarch64__
constexpr bool kAarch64 = true;
#elif defined(__x86_64__)
constexpr bool kAarch64 = false;
#else
#error "CUDA 12 runs on x86-64 and AArch64 only"
#endif

inline Platform own_platform() {
#ifdef _WIN32
  return {OperatingSystem::kWin32, "x86_64"};
#else
  return {OperatingSystem::kLinux, kAarch64 ? "aarch64" : "x86_64"};
#endif
}

}  // namespace warptrace
