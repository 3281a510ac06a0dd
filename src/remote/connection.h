#pragma once

#include <memory>
#include <string>

#include "protocol/messages.h"
#include "remote/transport.h"

namespace warptrace {

// On this machine, it says how long both ends bear a silent link before they give up.
constexpr const char* kLinkTimeoutVariable = "WARPTRACE_LINK_TIMEOUT";

// The host's end of the link to an agent's server, of which it believes nothing unchecked. When it
// is destroyed, the agent ends the programs that still run, and itself.
class Connection {
 public:
  // Throws Error if the agent does not answer properly.
  explicit Connection(const std::shared_ptr<Transport>& transport);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const Hello& hello() const { return hello_; }
  const std::string& label() const;

  // As Machine::start.
  std::unique_ptr<RunningProgram> start(const Command& command, const Streams& streams);

  // Whether the agent's heartbeats have stopped coming.
  bool is_silent() const;
  // Breaks the connection, as if it had been lost for that reason.
  void abandon(const std::string& reason);

  // Keeps the agent from taking our silence for a lost link, until resume().
  void suspend();
  void resume();

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
  Hello hello_;
  Time silence_timeout_;
};

// What the agent has reported, as an Error that names the machine.
Error error_from(const std::string& label, std::string_view failure_payload);

}  // namespace warptrace
