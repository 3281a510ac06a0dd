#pragma once

#include <string>

#include "remote/machine.h"

namespace warptrace {

struct RecordingResult {
  ExitStatus status;  // the program's, or kExitNotStarted
  bool is_saved = false;
};

// Records a program into the file `output`, or under a new name if that is empty, and says where
// the recording is.
RecordingResult record_to_file(Machine& machine, RecordRequest request, const std::string& output,
                               bool show_report);

}  // namespace warptrace
