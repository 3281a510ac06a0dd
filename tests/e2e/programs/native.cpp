// Launches from inlined functions, from two lines of one function and above an alloca.
#include <alloca.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <thread>

namespace {

void* driver;

template <class... Arguments>
[[gnu::always_inline]] inline void call(const char* name, Arguments... arguments) {
  using Function = int (*)(Arguments...);
  const volatile int result = reinterpret_cast<Function>(dlsym(driver, name))(arguments...);
  static_cast<void>(result);
}

[[gnu::always_inline]] inline void launch(const char* name) {
  void* function = nullptr;
  call("cuModuleGetFunction", &function, nullptr, name);
  std::int64_t length = 1000;
  void* argument = &length;
  call("cuLaunchKernel", function, 1, 1, 1, 32, 1, 1, 0, nullptr, &argument, nullptr);
}

[[gnu::noinline]] void shared(const char* name) { launch(name); }

[[gnu::noinline]] void above_alloca(std::size_t bytes) {
  void* room = alloca(bytes);
  std::memset(room, 0, bytes);
  shared("above");  // above
  asm volatile("" : : "r"(room));
}

}  // namespace

int main() {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  call("cuInit", 0);
  for (std::size_t round = 0; round < 100; ++round) {
    shared("first");   // first
    shared("second");  // second
    above_alloca(64 * (round % 7));
  }
  std::thread([] { shared("threaded"); }).join();  // threaded
  call("cuCtxSynchronize");                        // wait
}
