// The CUDA driver API, as far as we use it. tests/nvidia/abi_check.cpp holds the constants against
// NVIDIA's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "nvidia/versions.h"

namespace warptrace::cuda {

using Result = int;
using Device = int;
using Handle = void*;  // a context, module, function, stream or event
using DevicePointer = std::uint64_t;

constexpr Result kErrorStubLibrary = 34;
constexpr Result kErrorNoDevice = 100;

constexpr int kClockKilohertz = 13;
constexpr int kMultiprocessorCount = 16;
constexpr int kComputeMajor = 75;
constexpr int kComputeMinor = 76;
constexpr unsigned kStreamNonBlocking = 1;

// The CUDA version that the installed driver supports. It does not start CUDA. Throws Error if
// there is no driver.
CudaVersion driver_version();

struct Driver {
  // Throws Error if there is no driver.
  Driver();

  // Throws Error unless `result` is success.
  void check(Result result, std::string_view action) const;

  // As NVML writes it: "GPU-5c3a...".
  std::string uuid_of(Device device) const;

  Result (*init)(unsigned flags) = nullptr;
  Result (*get_error_name)(Result, const char**) = nullptr;
  Result (*get_error_string)(Result, const char**) = nullptr;
  Result (*device_count)(int*) = nullptr;
  Result (*device_get)(Device*, int ordinal) = nullptr;
  Result (*device_name)(char*, int size, Device) = nullptr;
  Result (*device_uuid)(std::uint8_t* bytes, Device) = nullptr;
  Result (*device_memory)(std::size_t*, Device) = nullptr;
  Result (*device_attribute)(int*, int attribute, Device) = nullptr;
  Result (*retain_context)(Handle*, Device) = nullptr;
  Result (*release_context)(Device) = nullptr;
  Result (*set_context)(Handle) = nullptr;
  Result (*synchronize)() = nullptr;
  Result (*load_module)(Handle*, const void* image) = nullptr;
  Result (*get_function)(Handle*, Handle module, const char* name) = nullptr;
  Result (*create_stream)(Handle*, unsigned flags) = nullptr;
  Result (*synchronize_stream)(Handle) = nullptr;
  Result (*allocate)(DevicePointer*, std::size_t) = nullptr;
  Result (*free)(DevicePointer) = nullptr;
  Result (*allocate_pinned)(void**, std::size_t) = nullptr;
  Result (*free_pinned)(void*) = nullptr;
  Result (*copy_to_device)(DevicePointer, const void*, std::size_t) = nullptr;
  Result (*copy_to_host)(void*, DevicePointer, std::size_t) = nullptr;
  Result (*launch)(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Handle stream, void** arguments, void** extra) = nullptr;
};

}  // namespace warptrace::cuda
