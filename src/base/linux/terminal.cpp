#include "base/terminal.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool write_output(Output output, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count =
        retry([&] { return write(descriptor(output), text.data(), text.size()); });
    if (count < 0) return false;
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace warptrace
