#include "standin/steps.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "nvidia/cupti_abi.h"

// Imported as PyTorch imports it, and there only if a test has preloaded CUPTI.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) int cuptiSubscribe(
    void**, warptrace::cupti::Callback, void*);

namespace standin {
namespace {

void subscribe(const Fields& /*step*/) {
  void* subscriber = nullptr;
  say(warptrace::concat("subscribe gave ", cuptiSubscribe(&subscriber, [](auto...) {}, nullptr)));
}

void close_all_files(const Fields& /*step*/) {
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
}

void wait_for_children(const Fields& /*step*/) {
  while (wait(nullptr) > 0) continue;
}

}  // namespace

const Actions& system_actions() {
  static const Actions table = {
      {"subscribe", subscribe}, {"close-files", close_all_files}, {"wait", wait_for_children}};
  return table;
}

void run_in_fork(const std::function<void()>& body) {
  if (fork() != 0) return;
  body();
  _exit(0);
}

}  // namespace standin
