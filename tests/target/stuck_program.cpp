// For thread_dump_test.cpp: starts a thread for each argument, which is also its name, and prints a
// line once all have started. It exits with 7 when its input ends, and with 1 if it was disturbed.
#include <alloca.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <latch>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>

extern "C" int spin_in_library(std::atomic<bool>& has_started);

namespace {

constexpr timespec kHour = {.tv_sec = 3600};

std::atomic<bool> has_started;
// Changing it after a call keeps that call's frame on the stack.
std::atomic<int> returns;

void await_end_of_input() {
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) continue;
}

[[gnu::noinline]] void lock_both(std::mutex& first, std::mutex& second) {
  static std::latch both_hold_one(2);
  const std::lock_guard outer(first);
  has_started = true;
  both_hold_one.arrive_and_wait();
  const std::lock_guard inner(second);
  ++returns;
}

std::mutex apples;
std::mutex pears;

void lock_left() {
  lock_both(apples, pears);
  ++returns;
}

void lock_right() {
  lock_both(pears, apples);
  ++returns;
}

void spin() { returns += spin_in_library(has_started); }

void sleep_long() {
  has_started = true;
  returns += nanosleep(&kHour, nullptr);
}

void await_event() {
  epoll_event event{};
  const int events = epoll_create1(0);
  has_started = true;
  returns += epoll_wait(events, &event, 1, -1);
}

void await_signal() {
  sigset_t none;
  sigemptyset(&none);
  has_started = true;
  returns += sigtimedwait(&none, nullptr, &kHour);
}

// It is always about to enter a call that a stop would fail with EINTR.
void poll_signals() {
  constexpr timespec kMoment = {.tv_nsec = 20'000};
  sigset_t none;
  sigemptyset(&none);
  prctl(PR_SET_TIMERSLACK, 1);
  has_started = true;
  while (sigtimedwait(&none, nullptr, &kMoment) < 0 && errno == EAGAIN) {
    for (int turn = 0; turn < 3000; ++turn) ++returns;
  }
}

void count_signals() {
  static std::atomic<int> handled;
  std::signal(SIGUSR1, [](int) { ++handled; });
  has_started = true;
  for (int sent = 0; handled == sent; ++sent) std::raise(SIGUSR1);
}

void pause_in_handler() {
  std::signal(SIGUSR2, [](int) {
    has_started = true;
    returns += pause();
  });
  returns += std::raise(SIGUSR2);
}

[[gnu::noinline]] void pause_with_buffer(std::size_t size) {
  auto* buffer = static_cast<volatile char*>(alloca(size));
  for (std::size_t at = 0; at < size; ++at) buffer[at] = 0;
  has_started = true;
  returns += pause();
}

void pause_after_alloca() {
  pause_with_buffer(5000 + static_cast<std::size_t>(returns));
  ++returns;
}

// Until its child ends, vfork's caller is in uninterruptible sleep.
void await_vfork() {
  // NOLINTBEGIN(bugprone-unsafe-functions)
  if (vfork() == 0) {
    has_started = true;
    await_end_of_input();
    _exit(0);
  }
  // NOLINTEND(bugprone-unsafe-functions)
  await_end_of_input();
  pause();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> bodies = {{"left", lock_left},
                                                         {"right", lock_right},
                                                         {"spin", spin},
                                                         {"sleep", sleep_long},
                                                         {"epoll", await_event},
                                                         {"sigwait", await_signal},
                                                         {"poll", poll_signals},
                                                         {"signals", count_signals},
                                                         {"handler", pause_in_handler},
                                                         {"alloca", pause_after_alloca},
                                                         {"vfork", await_vfork}};
  prctl(PR_SET_PTRACER, getppid());  // for the test's other children
  for (const char* name : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    std::thread([name, body = bodies.at(name)] {
      pthread_setname_np(pthread_self(), name);
      body();
      _exit(1);
    }).detach();
    while (!has_started.exchange(false)) std::this_thread::yield();
  }
  if (write(STDOUT_FILENO, "\n", 1) != 1) return 1;
  await_end_of_input();
  _exit(7);
}
