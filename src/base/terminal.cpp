#include "base/terminal.h"

#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {

void tell_user(std::string_view message) {
  write_output(Output::kStderr, concat("warptrace: ", printable(message), "\n"));
}

}  // namespace warptrace
