// What a report says of places in the program. It holds no rows of the trace, so it outlives it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/nanoseconds.h"

namespace warptrace {

struct SourceLine {
  std::string file;        // without debug information, the program's or the library's
  std::uint32_t line = 0;  // 0 if unknown
  std::string function;
  std::string source;

  // "train.py:12", or "app" for a function of that program.
  std::string short_name() const;
  // "PIL" for ".../site-packages/PIL/Image.py". "" unless it is of an installed package.
  std::string package() const;
  // "train.py:12 in step".
  std::string with_function() const;
  // "train.py:12  loss.backward()", or without the source as with_function().
  std::string label() const { return source.empty() ? with_function() : short_name() + "  " + source; }
};

// A line that has a part in a finding or a failure.
struct LineShare : SourceLine {
  Time time = 0;
  bool is_after = false;  // it is only the last CUDA call before what happened

  // These are of the stack that has most of the time.
  std::string operator_name;
  std::optional<SourceLine> caller;  // the user's next line outwards, if that adds something
  std::optional<SourceLine> inside;  // the line of a package that most of the time is in
  Time in_backward_pass = 0;         // the part of the time
};

}  // namespace warptrace
