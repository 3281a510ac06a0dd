#include "process/linux/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/linux/errors.h"
#include "process/linux/held_signals.h"

namespace warptrace {

Descriptor::Descriptor(int opened) : number_(opened) {
  if (opened >= 0 && opened <= STDERR_FILENO) {
    number_ = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(opened);
  }
  if (number_ < 0) {
    throw Error("cannot open a pipe or terminal: " + last_error().message(),
                "Check the limit on open files (ulimit -n).");
  }
}

void Descriptor::close() {
  if (is_open()) ::close(std::exchange(number_, -1));
}

bool is_ready(int descriptor, short events, Time timeout) {
  pollfd awaited{descriptor, events, 0};
  const timespec limit{.tv_sec = timeout / kSecond, .tv_nsec = timeout % kSecond};
  return ppoll(&awaited, 1, &limit, nullptr) > 0;
}

std::string read_some(int descriptor) {
  std::array<char, 64 << 10> buffer;
  const ssize_t count = retry([&] { return read(descriptor, buffer.data(), buffer.size()); });
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

long write_some(int descriptor, std::string_view bytes) {
  sigset_t broken_pipe;
  sigset_t previous;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
  const ssize_t count = retry([&] { return write(descriptor, bytes.data(), bytes.size()); });
  const int error = errno;
  // A write that was cut short raises it too.
  if (std::cmp_not_equal(count, bytes.size())) HeldSignals::drop_pending(SIGPIPE);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  errno = error;
  return count;
}

}  // namespace warptrace
