#include "process/standard_streams.h"

#include <array>
#include <bit>

#include "base/error.h"
#include "base/own_process.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/waiting.h"
#include "base/windows/handle.h"
#include "process/subprocess.h"
#include "process/windows/standard_handles.h"

namespace warptrace {
namespace {

HANDLE side_channel = nullptr;

bool is_console(HANDLE handle) {
  DWORD mode = 0;
  return GetConsoleMode(handle, &mode) != 0;
}

// Nothing at the end.
std::optional<std::string> read_blocking(HANDLE input) {
  DWORD count = 0;
  if (!is_console(input)) {
    std::string bytes(64 << 10, '\0');
    if (ReadFile(input, bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr) == 0 ||
        count == 0) {
      return std::nullopt;
    }
    bytes.resize(count);
    return bytes;
  }
  std::array<wchar_t, 4096> line{};
  // Ctrl+C gives an empty read, and a line that starts with Ctrl+Z is the end.
  if (ReadConsoleW(input, line.data(), line.size(), &count, nullptr) == 0 || line[0] == L'\x1a')
    return std::nullopt;
  return replace_all(to_utf8({line.data(), count}), "\r\n", "\n");
}

// A read of an inherited handle cannot be given a time limit, so a thread does the waiting.
class InputReader {
 public:
  InputReader() {
    start_background_thread("stdin", [this] { keep_reading(); });
  }

  std::optional<std::string> take(Time timeout) {
    std::unique_lock lock(mutex_);
    wait_until(changed_, lock, timeout, [this] { return piece_ != ""; });
    changed_.notify_all();
    return piece_ ? std::exchange(piece_, "") : std::nullopt;
  }

 private:
  void keep_reading() {
    HANDLE input = standard_handle(STD_INPUT_HANDLE);
    for (bool has_ended = false; !has_ended;) {
      std::optional<std::string> next = read_blocking(input);
      has_ended = !next;
      std::unique_lock lock(mutex_);
      wait_until(changed_, lock, kForever, [this] { return piece_ == ""; });
      piece_ = std::move(next);
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> piece_ = "";
};

// How many bytes at the end begin a character that is not whole yet.
std::size_t unfinished_bytes(std::string_view text) {
  for (std::size_t count = 1; count <= std::min<std::size_t>(3, text.size()); ++count) {
    const int ones = std::countl_one(static_cast<unsigned char>(text[text.size() - count]));
    if (ones != 1) return std::cmp_greater(ones, count) ? count : 0;
  }
  return 0;
}

// A console takes characters, and a piece may end within one.
std::error_code write_to_console(Output output, std::string_view bytes) {
  static std::array<std::string, 2> held_back;
  std::string& text = held_back.at(static_cast<std::size_t>(output)) += bytes;
  const std::size_t whole = text.size() - unfinished_bytes(text);
  const std::error_code error = try_write_output(output, std::string_view(text).substr(0, whole));
  text.erase(0, whole);
  return error;
}

}  // namespace

std::optional<std::string> read_input(Time timeout) {
  static InputReader& reader = *new InputReader;  // its thread outlives main
  return reader.take(timeout);
}

std::error_code try_write_bytes(OutputPipe output, std::string_view bytes) {
  if (bytes.empty()) return {};  // an empty write would read as the end
  const bool is_stdout = output == OutputPipe::kStdout;
  HANDLE handle = output == OutputPipe::kSideChannel
                      ? side_channel
                      : standard_handle(is_stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  if (output != OutputPipe::kSideChannel && is_console(handle))
    return write_to_console(is_stdout ? Output::kStdout : Output::kStderr, bytes);
  return write_all(handle, bytes) ? std::error_code() : last_write_error();
}

void close_stdout() { close_if_pipe(STD_OUTPUT_HANDLE); }

void claim_side_channel() {
  const auto number = parse_number<std::uintptr_t>(environment(kSideChannelVariable));
  side_channel = reinterpret_cast<HANDLE>(number.value_or(0));  // NOLINT(performance-no-int-to-ptr)
  if (SetHandleInformation(side_channel, HANDLE_FLAG_INHERIT, 0) == 0)
    throw Error("there is no side channel");
  set_environment(kSideChannelVariable, "");
}

// The console edits each line, and passes it on whole.
bool has_keyboard() { return false; }

WindowSize window_size() {
  for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (GetConsoleScreenBufferInfo(GetStdHandle(stream), &screen) == 0) continue;
    const SMALL_RECT& window = screen.srWindow;
    return {static_cast<std::uint16_t>(window.Right - window.Left + 1),
            static_cast<std::uint16_t>(window.Bottom - window.Top + 1)};
  }
  return {};
}

struct RawKeyboard::Saved {};
RawKeyboard::RawKeyboard() = default;
RawKeyboard::~RawKeyboard() = default;

}  // namespace warptrace
