#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "formats/input.h"

namespace warptrace {

// For a file of a format that we read, but with other content, such as a JSON list of settings.
class NotATrace : public Error {
 public:
  explicit NotATrace(const std::string& cause);
};

// Throws Error with what the input seems to be, and what to do about it.
[[noreturn]] void refuse_foreign_file(Input& input);

}  // namespace warptrace
