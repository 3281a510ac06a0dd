#pragma once

#include <cstdint>
#include <string_view>

namespace warptrace::cuda {

// An error that ends its context, and that every later call returns. The runtime has the same
// numbers as the driver.
struct GpuFault {
  std::uint32_t code;
  std::string_view name;
  std::string_view deed;  // what the kernel did
};

inline constexpr GpuFault kGpuFaults[] = {
    {214, "cudaErrorECCUncorrectable", "met a memory error in the GPU's hardware"},
    {220, "cudaErrorNvlinkUncorrectable", "met an error in NVLink's hardware"},
    {226, "cudaErrorContained", "made an invalid access to another GPU, or met a hardware error"},
    {700, "cudaErrorIllegalAddress", "read or wrote an address that is not its to use"},
    {702, "cudaErrorLaunchTimeout", "ran for longer than the display's watchdog allows"},
    {710, "cudaErrorAssert", "failed an assert"},
    {714, "cudaErrorHardwareStackError", "overflowed or damaged its call stack"},
    {715, "cudaErrorIllegalInstruction", "ran an illegal instruction"},
    {716, "cudaErrorMisalignedAddress",
     "used an address that is not a multiple of the value's size"},
    {717, "cudaErrorInvalidAddressSpace", "used an address in the wrong kind of memory"},
    {718, "cudaErrorInvalidPc", "jumped to an address that holds no code"},
    {719, "cudaErrorLaunchFailure", "was stopped by a trap, or by a bad access"},
    {721, "cudaErrorTensorMemoryLeak", "ended without freeing its tensor memory"},
};

constexpr const GpuFault* find_gpu_fault(std::uint32_t code) {
  for (const GpuFault& fault : kGpuFaults) {
    if (fault.code == code) return &fault;
  }
  return nullptr;
}

}  // namespace warptrace::cuda
