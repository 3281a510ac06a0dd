#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "remote/machine.h"

namespace warptrace {

// cuda-gdbserver on a target, talking over its stdio, for a debugger here. On a TCP port it would
// listen on every interface, so the debugger gets a Unix socket that only this user can reach.
// Destroying it ends the server and its program.
class GdbServer {
 public:
  using Print = std::function<void(OutputPipe, std::string_view)>;

  virtual ~GdbServer() = default;

  // For `target extended-remote`.
  virtual std::string address() const = 0;

  // What to exit with once the debugger has ended, which takes a lost connection for the
  // program's end. Tells the user of one.
  virtual ExitStatus outcome(const ExitStatus& of_debugger) = 0;
};

// `server` is its path, with the program's folder and environment. `print` gets the program's
// output, on other threads: with `as_terminal` all as stdout, and line by line as it is written.
// Linux only. Throws Error.
std::unique_ptr<GdbServer> start_gdb_server(Machine& target, Command server, bool as_terminal,
                                            GdbServer::Print print);

}  // namespace warptrace
