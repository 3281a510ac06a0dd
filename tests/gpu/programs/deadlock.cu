// A loop of kernels that ends in a deadlock of two threads after four seconds.
#include <chrono>
#include <cstdio>
#include <latch>
#include <mutex>
#include <thread>

namespace {

__global__ void advance(float* values) { values[threadIdx.x] += 1; }
__global__ void damp(float* values) { values[threadIdx.x] *= 0.5F; }

}  // namespace

int main() {
  float* values = nullptr;
  cudaMalloc(&values, 256 * sizeof(float));
  std::puts("running");
  std::fflush(stdout);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(4);
  while (std::chrono::steady_clock::now() < end) {
    advance<<<1, 256>>>(values);
    damp<<<1, 256>>>(values);
    cudaDeviceSynchronize();
  }
  std::mutex first;
  std::mutex second;
  std::latch both_hold_one(2);
  const std::jthread other([&] {
    second.lock();
    both_hold_one.arrive_and_wait();
    first.lock();  // other side of the deadlock
  });
  first.lock();
  both_hold_one.arrive_and_wait();
  second.lock();  // deadlock
}
