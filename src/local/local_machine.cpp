#include "local/local_machine.h"

#include "base/paths.h"
#include "base/system.h"
#include "process/child_process.h"
#include "process/subprocess.h"
#include "target/installation.h"
#include "target/recorder.h"

namespace warptrace {
namespace {

class LocalMachine : public Machine {
 public:
  const Description& about() const override { return about_; }

  std::unique_ptr<RunningProgram> start(const Command& command, const Streams& streams) override {
    return std::make_unique<Subprocess>(command, streams);
  }

  std::unique_ptr<ForegroundProgram> start_in_foreground(const Command& command) override {
    auto program = std::make_unique<ChildProcess>(command);
    ChildProcess::leave_streams_to_it();
    return program;
  }

  ExitStatus record(RecordRequest request, ChunkSink& sink, const Announce& announce) override {
    return record_program(std::move(request), sink, announce);
  }

  std::string upload(const std::string& path) override { return real_path(path); }

 private:
  Description about_{"", own_platform(), host_name(), os_description(), agent_path()};
};

}  // namespace

std::unique_ptr<Machine> local_machine() { return std::make_unique<LocalMachine>(); }

}  // namespace warptrace
