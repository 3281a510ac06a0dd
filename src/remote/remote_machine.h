// Both start the agent there, and throw Error with the cause and the fix if they cannot.
#pragma once

#include <memory>
#include <string>

#include "remote/machine.h"
#include "remote/parts.h"
#include "remote/ssh.h"

namespace warptrace {

std::unique_ptr<Machine> connect_over_ssh(const Ssh& ssh, const FindParts& find_parts);

// Goes on from a Windows machine into one of its distributions; "" is the default one.
std::unique_ptr<Machine> connect_to_wsl(std::unique_ptr<Machine> windows,
                                        const std::string& distribution,
                                        const FindParts& find_parts);

}  // namespace warptrace
