#include "process/screen.h"

#include "base/terminal.h"
#include "base/text.h"

namespace warptrace {

// Writing over the old screen, without clearing it first, does not flicker.
void Foreground::show(std::string_view lines) {
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  write_output(Output::kStdout,
               concat("\x1b[H", replace_all(std::string(lines), "\n", "\x1b[K\n"), "\x1b[J"));
}

}  // namespace warptrace
