#include "base/terminal.h"

#include "base/system.h"
#include "base/windows/win32.h"

namespace warptrace {
namespace {

HANDLE handle_of(Output output) {
  return GetStdHandle(output == Output::kStdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

}  // namespace

TerminalStyle terminal_style(Output output) {
  TerminalStyle style;
  DWORD mode = 0;
  style.is_terminal = GetConsoleMode(handle_of(output), &mode) != 0;
  if (!style.is_terminal) return style;
  style.colour = environment("NO_COLOR").empty() &&
                 SetConsoleMode(handle_of(output), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
  style.unicode = true;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (GetConsoleScreenBufferInfo(handle_of(output), &screen) != 0) {
    style.width = static_cast<std::size_t>(screen.srWindow.Right - screen.srWindow.Left) + 1;
  }
  return style;
}

std::string output_identity(Output output) { return identity_of(handle_of(output)); }

std::error_code try_write_output(Output output, std::string_view text) {
  DWORD count = 0;
  if (GetConsoleMode(handle_of(output), &count) != 0) {
    const std::wstring wide = to_wide(text);
    const BOOL is_written = WriteConsoleW(handle_of(output), wide.data(),
                                          static_cast<DWORD>(wide.size()), &count, nullptr);
    return is_written != 0 ? std::error_code() : last_write_error();
  }
  for (; !text.empty(); text.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(text.size(), 1 << 30));
    if (WriteFile(handle_of(output), text.data(), size, &count, nullptr) == 0)
      return last_write_error();
  }
  return {};
}

}  // namespace warptrace
