#include "base/terminal.h"

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

bool print_result(std::string_view text) {
  const std::error_code error = write_output(Output::kStdout, text);
  if (error && error != std::errc::broken_pipe) throw FileError("write", "standard output", error);
  return !error;
}

void tell_user(std::string_view message) {
  write_output(Output::kStderr, concat("warptrace: ", printable(message), "\n"));
}

}  // namespace warptrace
