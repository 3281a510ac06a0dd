#include "base/terminal.h"

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

void write_output(Output output, std::string_view text) {
  [[maybe_unused]] const std::error_code ignored = try_write_output(output, text);
}

bool print_result(std::string_view text) {
  const std::error_code error = try_write_output(Output::kStdout, text);
  if (error && error != std::errc::broken_pipe) throw FileError("write", "standard output", error);
  return !error;
}

void tell_user(std::string_view message) {
  write_output(Output::kStderr, concat("warptrace: ", printable(message), "\n"));
}

}  // namespace warptrace
