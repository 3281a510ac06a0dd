#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>

namespace warptrace {

enum class Output { kStdout, kStderr };

// What an output can show. The defaults suit a file or a pipe.
struct TerminalStyle {
  bool is_terminal = false;
  bool colour = false;
  bool unicode = false;
  std::size_t width = 100;
};

TerminalStyle terminal_style(Output output);

// Tells the recorder's descendants which file its stderr is.
constexpr const char* kStderrVariable = "WARPTRACE_STDERR";

// As File::identity(), or "" if it is closed.
std::string output_identity(Output output);

// Unbuffered. Returns why not everything was written, which is broken_pipe if the reader has gone.
std::error_code try_write_output(Output output, std::string_view text);

// For messages and screens, whose loss there is nobody to tell of.
void write_output(Output output, std::string_view text);

// Writes a command's result to stdout. A reader that has seen enough, as `head` does, is no error
// and gives false. Any other failure throws FileError.
bool print_result(std::string_view text);

// Prints "warptrace: MESSAGE" on stderr, with control characters made harmless.
void tell_user(std::string_view message);

}  // namespace warptrace
