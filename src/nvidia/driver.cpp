#include "nvidia/driver.h"

#include "base/library.h"
#include "base/system.h"
#include "base/text.h"
#include "nvidia/uuid.h"

namespace warptrace::cuda {
namespace {

constexpr std::string_view kInstallDriver =
    "Install the driver; in a container pass --gpus all, and on a cluster use a GPU node.";

Library load_driver() {
  try {
    return Library(kWindows ? "nvcuda.dll" : "libcuda.so.1");
  } catch (const Error& error) {
    throw Error(concat("there is no NVIDIA driver on ", host_name(), " (", error.what(), ")"),
                std::string(kInstallDriver));
  }
}

template <class Function>
void require(const Library& library, Function*& function, const char* name) {
  if (!library.bind(function, name)) {
    throw Error(concat("the NVIDIA driver has no ", name), "Update it to version 525 or later.");
  }
}

[[noreturn]] void refuse_stub() {
  throw Error("the libcuda on the library path is the toolkit's stub, not a driver",
              "Take the stubs folder out of LD_LIBRARY_PATH.");
}

}  // namespace

CudaVersion driver_version() {
  Result (*get_version)(int*) = nullptr;
  require(load_driver(), get_version, "cuDriverGetVersion");
  int version = 0;
  if (get_version(&version) == kErrorStubLibrary) refuse_stub();
  return cuda_version_of_driver(version);
}

Driver::Driver() {
  const Library library = load_driver();
  require(library, init, "cuInit");
  require(library, get_error_name, "cuGetErrorName");
  require(library, get_error_string, "cuGetErrorString");
  require(library, device_count, "cuDeviceGetCount");
  require(library, device_get, "cuDeviceGet");
  require(library, device_name, "cuDeviceGetName");
  require(library, device_uuid, "cuDeviceGetUuid_v2");
  require(library, device_memory, "cuDeviceTotalMem_v2");
  require(library, device_attribute, "cuDeviceGetAttribute");
  require(library, retain_context, "cuDevicePrimaryCtxRetain");
  require(library, release_context, "cuDevicePrimaryCtxRelease_v2");
  require(library, set_context, "cuCtxSetCurrent");
  require(library, synchronize, "cuCtxSynchronize");
  require(library, load_module, "cuModuleLoadData");
  require(library, get_function, "cuModuleGetFunction");
  require(library, create_stream, "cuStreamCreate");
  require(library, synchronize_stream, "cuStreamSynchronize");
  require(library, allocate, "cuMemAlloc_v2");
  require(library, free, "cuMemFree_v2");
  require(library, allocate_pinned, "cuMemAllocHost_v2");
  require(library, free_pinned, "cuMemFreeHost");
  require(library, copy_to_device, "cuMemcpyHtoD_v2");
  require(library, copy_to_host, "cuMemcpyDtoH_v2");
  require(library, launch, "cuLaunchKernel");
}

std::string Driver::uuid_of(Device device) const {
  cupti::Uuid bytes{};
  check(device_uuid(bytes.data(), device), "identify the GPU");
  return format_uuid("GPU", bytes);
}

void Driver::check(Result result, std::string_view action) const {
  if (result == 0) return;
  if (result == kErrorStubLibrary) refuse_stub();
  if (result == kErrorNoDevice) {
    throw Error("the driver sees no GPU", "Check nvidia-smi and CUDA_VISIBLE_DEVICES.");
  }
  const char* name = nullptr;
  const char* meaning = nullptr;
  get_error_name(result, &name);
  get_error_string(result, &meaning);
  if (name == nullptr || meaning == nullptr) {
    throw Error(concat("cannot ", action, ": CUDA error ", result));
  }
  throw Error(concat("cannot ", action, ": ", meaning, " (", name, ")"));
}

}  // namespace warptrace::cuda
