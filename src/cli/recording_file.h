#pragma once

#include <string>
#include <string_view>

#include "remote/machine.h"

namespace warptrace {

// Makes sure that it may be overwritten. Without a name it picks a new one. Throws Error.
// `own_start` is how a file of ours begins, if it is no .wtr.
File open_recording(const std::string& output, std::string_view own_start = {});

// Records a program into the file `output`, or under a new name if that is empty, and says where
// the recording is. Returns the program's status, or kExitNotStarted.
ExitStatus record_to_file(Machine& machine, RecordRequest request, const std::string& output,
                          bool show_report);

}  // namespace warptrace
