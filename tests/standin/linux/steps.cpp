#include "standin/steps.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/library.h"
#include "base/text.h"
#include "nvidia/cupti_abi.h"

// Imported as PyTorch imports them, and there only if a test has preloaded CUPTI.
// NOLINTBEGIN(readability-identifier-naming)
#define IMPORTED extern "C" __attribute__((weak, visibility("default")))
IMPORTED int cuptiSubscribe(void**, warptrace::cupti::Callback, void*);
IMPORTED int cuptiActivityRegisterTimestampCallback(warptrace::cupti::Timestamp);
IMPORTED int cuptiActivityDisable(warptrace::cupti::Kind);
// NOLINTEND(readability-identifier-naming)

namespace standin {
namespace {

void subscribe(const Fields& /*step*/) {
  void* subscriber = nullptr;
  say(warptrace::concat("subscribe gave ", cuptiSubscribe(&subscriber, [](auto...) {}, nullptr)));
}

// What a profiler that ignores its refusal does to CUPTI. profile:dlsym looks the calls up itself.
void profile(const Fields& step) {
  auto* register_clock = cuptiActivityRegisterTimestampCallback;
  auto* disable = cuptiActivityDisable;
  if (step[1] == "dlsym") {
    const warptrace::Library cupti("libcupti.so.12");
    cupti.bind(register_clock, "cuptiActivityRegisterTimestampCallback");
    cupti.bind(disable, "cuptiActivityDisable");
  }
  register_clock([] { return std::uint64_t{1}; });
  disable(warptrace::cupti::Kind::kConcurrentKernel);
}

void require(bool has_worked) {
  if (!has_worked) throw std::system_error(errno, std::generic_category());
}

void limit_open_files(rlim_t count) {
  rlimit limit{};
  require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = count;
  require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

void close_all_files(const Fields& /*step*/) {
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
}

void wait_for_children(const Fields& /*step*/) {
  while (wait(nullptr) > 0) continue;
}

// tensor:BYTES allocates one and frees it. As in libtorch, the allocator must be there before init.
void use_tensor(const Fields& step) {
  const warptrace::Library allocator("libc10_cuda.so");
  void* (*allocate)(std::int64_t) = nullptr;
  void (*release)(void*, std::int64_t) = nullptr;
  require(allocator.bind(allocate, "standin_allocate") && allocator.bind(release, "standin_free"));
  release(allocate(std::stoll(step[1])), std::stoll(step[1]));
}

}  // namespace

const Actions& system_actions() {
  static const Actions table = {
      {"subscribe", subscribe},
      {"profile", profile},
      {"load", [](const Fields& step) { warptrace::Library{step[1]}; }},
      {"tensor", use_tensor},
      {"close-files", close_all_files},
      // With room for the standard streams alone, no thread can open a file.
      {"no-more-files", [](const Fields&) { limit_open_files(3); }},
      {"files-again", [](const Fields&) { limit_open_files(256); }},
      {"drop-root", [](const Fields&) { require(setuid(65534) == 0); }},
      {"chroot", [](const Fields& step) { require(chroot(step[1].c_str()) == 0); }},
      {"pthread-exit", [](const Fields&) { pthread_exit(nullptr); }},
      {"wait", wait_for_children}};
  return table;
}

void run_in_fork(const std::function<void()>& body) {
  if (fork() != 0) return;
  body();
  _exit(0);
}

}  // namespace standin
