#include "base/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/linux/errors.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

int descriptor(Output output) { return output == Output::kStdout ? STDOUT_FILENO : STDERR_FILENO; }

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = environment(name);
    if (!locale.empty()) return contains(locale, "UTF-8") || contains(locale, "utf8");
  }
  return false;
}

}  // namespace

TerminalStyle terminal_style(Output output) {
  TerminalStyle style;
  style.is_terminal = isatty(descriptor(output)) == 1;
  if (!style.is_terminal) return style;
  style.colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  style.unicode = locale_is_utf8();
  winsize size{};
  if (ioctl(descriptor(output), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = size.ws_col;
  }
  return style;
}

std::string output_identity(Output output) {
  struct stat status{};
  return fstat(descriptor(output), &status) == 0 ? concat(status.st_dev, ":", status.st_ino) : "";
}

std::error_code try_write_output(Output output, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count =
        retry([&] { return write(descriptor(output), text.data(), text.size()); });
    if (count < 0 && errno != EAGAIN) return last_error();
    // Another program that shares the pipe or terminal may have made it non-blocking.
    pollfd writable{descriptor(output), POLLOUT, 0};
    if (count < 0) poll(&writable, 1, -1);
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return {};
}

}  // namespace warptrace
