#pragma once

#include <string>

#include "target/recorder.h"

namespace warptrace {

// Makes sure that it may be overwritten. Without a name it picks a new one. Throws Error.
File open_recording(const std::string& output);

// Records a program into the file `output`, or under a new name if that is empty, and says where
// the recording is. Returns the status to exit with.
int record_to_file(RecordRequest request, const std::string& output, bool show_report);

}  // namespace warptrace
