// A process that changes under the collector after CUDA has started: changes MODE
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "common.h"

namespace {

void launch(int count) {
  for (int index = 0; index < count; ++index) spin<<<1, 32>>>(1000);
  CHECK(cudaDeviceSynchronize());
}

bool use_up_descriptors() {
  const rlimit few{512, 512};
  if (setrlimit(RLIMIT_NOFILE, &few) != 0) return false;
  // More than once, since another thread may have held one for a moment.
  for (int round = 0; round < 10; ++round) {
    while (open("/dev/null", O_RDONLY) >= 0) continue;
    usleep(1000);
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  int count = 0;
  CHECK(cudaGetDeviceCount(&count));
  if (mode == "crash-at-once") std::raise(SIGSEGV);
  launch(100);
  if (mode == "no-descriptors" && !use_up_descriptors()) return 3;
  if (mode == "drop-root" && setuid(65534) != 0) return 3;
  if (mode == "hang-in-range") {
    nvtxRangePushA("stuck");
    sleep(3);
    std::raise(SIGKILL);
  }
  for (int round = 0; round < 10; ++round) {
    launch(300);
    usleep(50000);
  }
}
