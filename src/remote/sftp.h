#pragma once

#include <string>
#include <string_view>

#include "remote/transport.h"

namespace warptrace {

// Stores one file through an SFTP server, under a path relative to the user's home, and makes the
// folders on the way. The file appears whole or not at all. Throws Error with the server's words.
//
// This is for the agent on Windows, whose shells cannot take a binary file from stdin. The sftp
// program would not go through the user's --ssh.
void store_over_sftp(Transport& server, const std::string& path, std::string_view content);

}  // namespace warptrace
