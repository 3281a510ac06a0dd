// Only the files that are not there already travel, compressed. Links are followed. All of these
// throw Error.
#pragma once

#include <string>
#include <vector>

#include "remote/machine.h"

namespace warptrace {

// As Machine::upload.
std::string upload_by_hash(Machine& target, const std::string& path);

// Where an upload goes within the workspace: a path below our working folder stays as it is, and
// any other keeps only its last part.
std::string place_in_workspace(const std::string& path);

// The target keeps a workspace for each working folder of each host. What programs write there
// stays. Returns its path.
std::string upload_to_workspace(Machine& target, const std::vector<std::string>& paths);

}  // namespace warptrace
