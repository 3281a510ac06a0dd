#pragma once

#include <cstddef>
#include <string>
#include <string_view>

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

// Unbuffered. Returns false if not everything was written.
bool write_output(Output output, std::string_view text);

// Prints "warptrace: MESSAGE" on stderr, with control characters made harmless.
void tell_user(std::string_view message);

}  // namespace warptrace
