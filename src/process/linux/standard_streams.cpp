#include "process/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/linux/errors.h"
#include "base/own_process.h"
#include "base/system.h"
#include "base/text.h"
#include "process/linux/descriptor.h"
#include "process/subprocess.h"

namespace warptrace {
namespace {

int side_channel = -1;

bool is_in_background() {
  const pid_t owner = tcgetpgrp(STDIN_FILENO);
  return owner > 0 && owner != getpgrp();
}

}  // namespace

std::optional<std::string> read_input(Time timeout) {
  if (!is_ready(STDIN_FILENO, POLLIN, timeout)) return "";
  if (is_in_background()) {
    sleep_for(std::min(timeout, 100 * kMillisecond));
    return "";
  }
  errno = 0;
  std::string bytes = read_some(STDIN_FILENO);
  if (bytes.empty() && errno != EAGAIN) return std::nullopt;
  return bytes;
}

std::error_code try_write_bytes(OutputPipe output, std::string_view bytes) {
  const std::array descriptors = {STDOUT_FILENO, STDERR_FILENO, side_channel};
  const int descriptor = descriptors.at(static_cast<std::size_t>(output));
  while (!bytes.empty()) {
    const long count = write_some(descriptor, bytes);
    if (count < 0 && errno != EAGAIN) return last_error();
    if (count < 0) is_ready(descriptor, POLLOUT, kSecond);
    bytes.remove_prefix(static_cast<std::size_t>(std::max(count, 0L)));
  }
  return {};
}

void close_stdout() {
  const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nothing <= STDERR_FILENO) return;
  dup2(nothing, STDOUT_FILENO);
  close(nothing);
}

void claim_side_channel() {
  side_channel = parse_number<int>(environment(kSideChannelVariable)).value_or(-1);
  if (fcntl(side_channel, F_SETFD, FD_CLOEXEC) != 0) throw Error("there is no side channel");
  set_environment(kSideChannelVariable, "");
}

bool has_keyboard() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

WindowSize window_size() {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
      return {size.ws_col, size.ws_row};
  }
  return {};
}

struct RawKeyboard::Saved {
  termios settings;
};

RawKeyboard::RawKeyboard() {
  termios settings{};
  if (!has_keyboard() || tcgetattr(STDIN_FILENO, &settings) != 0) return;
  saved_ = std::make_unique<Saved>(Saved{settings});
  settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | IEXTEN);
  settings.c_iflag &= ~static_cast<tcflag_t>(ICRNL);
  settings.c_cc[VMIN] = 1;
  settings.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

RawKeyboard::~RawKeyboard() {
  if (saved_ && has_keyboard()) tcsetattr(STDIN_FILENO, TCSANOW, &saved_->settings);
}

}  // namespace warptrace
