#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/platform.h"
#include "process/foreground_program.h"
#include "process/running_program.h"
#include "protocol/record_request.h"
#include "trace/wtr_writer.h"

namespace warptrace {

// Where programs run: this machine, or one that an agent serves. Its functions throw Error. It must
// outlive the programs that it starts, and be made and destroyed on the main thread.
class Machine {
 public:
  struct Description {
    std::string label;  // as the user named it; "" for this machine
    Platform platform;
    std::string host_name;
    std::string os_description;
    std::string agent;  // the path of warptrace-agent there
  };

  virtual ~Machine() = default;

  virtual const Description& about() const = 0;
  bool is_remote() const { return !about().label.empty(); }

  // If the connection is lost, the program is ended and its wait() throws ConnectionLost.
  virtual std::unique_ptr<RunningProgram> start(const Command& command, const Streams& streams) = 0;

  // Our stdin and stdout are the program's from then on. If the connection is lost, the user is
  // told, and the status is kExitConnectionLost.
  virtual std::unique_ptr<ForegroundProgram> start_in_foreground(const Command& command) = 0;

  // The same with the collector in it, as record_program does. Throws only if it was not started.
  virtual ExitStatus record(RecordRequest request, ChunkSink& sink, const Announce& announce) = 0;

  // Makes a file or folder of this machine available there, under its own name, and returns its
  // path. The copy is shared by all who upload the same content, so nothing may write to it.
  virtual std::string upload(const std::string& path) = 0;

  Captured run_and_capture(const Command& command, Time limit) {
    return capture(*start(command, {}), limit);
  }

  Command agent_command(const std::vector<std::string>& arguments) const {
    Command command{.words = {about().agent}};
    command.words.insert(command.words.end(), arguments.begin(), arguments.end());
    return command;
  }
};

class ConnectionLost : public Error {
 public:
  using Error::Error;
};

constexpr int kExitConnectionLost = 255;  // as ssh's

}  // namespace warptrace
