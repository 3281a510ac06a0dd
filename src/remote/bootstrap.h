// From a login shell of unknown kind to a running agent. The user's text is never part of it.
#pragma once

#include <memory>
#include <string>

#include "remote/machine.h"
#include "remote/parts.h"
#include "remote/ssh.h"

namespace warptrace {

// On this machine, it names the folder for the agent on Linux targets.
constexpr const char* kRemoteCacheVariable = "WARPTRACE_REMOTE_CACHE";

// Both upload the agent unless it is there, return a transport whose next bytes are its frames, and
// throw Error with the cause and the fix.
std::shared_ptr<Transport> start_agent_over_ssh(const Ssh& ssh, const FindParts& find_parts);
// `distribution` is "" for the default one.
std::shared_ptr<Transport> start_agent_in_wsl(Machine& windows, const std::string& distribution,
                                              const std::string& label,
                                              const FindParts& find_parts);

}  // namespace warptrace
