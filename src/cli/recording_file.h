#pragma once

#include <string>

#include "target/recorder.h"

namespace warptrace {

// Records a program into the file `output`, or under a new name if that is empty, and says where
// the recording is. Returns the status to exit with.
int record_to_file(RecordRequest request, const std::string& output, bool show_report);

}  // namespace warptrace
