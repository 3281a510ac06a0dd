// Files that are written while a run goes on.
#pragma once

#include <string>

#include "base/file.h"
#include "export/output_kind.h"

namespace warptrace {

// Opens and locks a file that is written as the run goes, if check_replaceable() allows it. Without
// a name it picks a new one. Throws Error.
File open_recording(const std::string& output, OutputKind kind);

}  // namespace warptrace
