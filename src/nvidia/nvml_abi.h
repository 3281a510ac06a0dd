// The few parts of NVML's ABI that we use. tests/nvidia/nvml_abi_check.cpp holds them against
// nvml.h.
#pragma once

#include <array>
#include <cstdint>

namespace warptrace::nvml {

using Handle = void*;

enum class Status : int {
  kSuccess = 0,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kDriverNotLoaded = 9,
  kGpuIsLost = 15,
  kVersionMismatch = 18,
};

constexpr unsigned kSmClock = 1;
constexpr unsigned kMemoryClock = 2;
constexpr unsigned kPcieOut = 0;
constexpr unsigned kPcieIn = 1;
constexpr unsigned kGpuSensor = 0;

constexpr unsigned kGpmSmActivity = 2;
constexpr unsigned kGpmTensorActivity = 5;
constexpr unsigned kGpmDramBandwidth = 10;
constexpr unsigned kGpmPcieOut = 20;
constexpr unsigned kGpmPcieIn = 21;

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

// Its `used` includes what the driver reserves.
struct MemoryV1 {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t used;
};

struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24;
  std::uint64_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

struct Temperature {
  unsigned version = sizeof(Temperature) | 1U << 24;
  unsigned sensor = kGpuSensor;
  int degrees = 0;
};

struct ProcessInfo {
  unsigned pid;
  std::uint64_t memory;  // all bits set under WDDM
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct ProcessUtilization {
  unsigned pid;
  std::uint64_t time;
  unsigned sm;
  unsigned memory;
  unsigned encoder;
  unsigned decoder;
};

struct GpmSupport {
  unsigned version = 1;
  unsigned is_supported = 0;
};

struct GpmMetric {
  unsigned id;
  Status status;
  double value;
  std::array<char*, 3> names;
};

struct GpmQuery {
  unsigned version = 1;
  unsigned count = 0;
  Handle earlier = nullptr;
  Handle later = nullptr;
  std::array<GpmMetric, 1024> metrics{};  // NVIDIA's array grows with each version
};

}  // namespace warptrace::nvml
