#pragma once

#include <string>

#include "formats/output_kind.h"
#include "remote/machine.h"

namespace warptrace {

// Opens and locks a file that is written as the run goes, if check_replaceable() allows it. Without
// a name it picks a new one. Throws Error.
File open_recording(const std::string& output, OutputKind kind);

// Throws Error if `path` no longer names the file that had this File::identity().
void check_still_in_place(const std::string& path, const std::string& identity);

struct RecordingResult {
  ExitStatus status;  // the program's, or kExitNotStarted
  bool is_saved = false;
};

// Records a program into the file `output`, or under a new name if that is empty, and says where
// the recording is.
RecordingResult record_to_file(Machine& machine, RecordRequest request, const std::string& output,
                               bool show_report);

}  // namespace warptrace
