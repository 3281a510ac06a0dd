#pragma once

#include <string>
#include <vector>

namespace warptrace {

// `warptrace-agent probe [OPTION VALUE]...` prints the machine's facts as JSON, and returns the
// exit status. The options are --root DIR, --python PATH, --toolkit DIR, --env NAME=VALUE and
// --trial SECONDS, where 0 leaves the driver alone. Throws Error if one is wrong.
int run_probe_command(const std::vector<std::string>& arguments);

}  // namespace warptrace
