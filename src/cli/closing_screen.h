#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/recording_file.h"

namespace warptrace {

// Prints the first screen of the report on stderr, without the warnings that were `announced`. Of a
// long recording it is that of the end, so that it comes at once. A process of its own makes it,
// whose crash or lack of memory cannot end this one. Returns false if that failed.
bool show_closing_screen(const RecordingFile& file, const std::vector<std::string>& announced);

// That process, whose first argument is this.
constexpr std::string_view kClosingScreenJob = "--closing-screen";
int run_closing_screen(const std::vector<std::string>& arguments);

}  // namespace warptrace
