#include "remote/remote_machine.h"

#include "base/text.h"
#include "remote/bootstrap.h"
#include "remote/foreground.h"
#include "remote/recording.h"
#include "remote/upload.h"

namespace warptrace {
namespace {

class RemoteMachine : public Machine {
 public:
  RemoteMachine(const std::shared_ptr<Transport>& transport, const FindParts& find_parts,
                std::unique_ptr<Machine> outer)
      : outer_(std::move(outer)), connection_(transport) {
    const Hello& hello = connection_.hello();
    about_ = {transport->label(), hello.platform, hello.host_name, hello.os_description,
              hello.agent_path};
    const std::optional<Parts> parts = find_parts(hello.platform);
    if (!parts) throw Error(concat("the agent on ", about_.label, " is not one of ours"));
    collector_ = parts->collector;
  }

  const Description& about() const override { return about_; }

  std::unique_ptr<RunningProgram> start(const Command& command, const Streams& streams) override {
    return connection_.start(command, streams);
  }

  std::unique_ptr<ForegroundProgram> start_in_foreground(const Command& command) override {
    return std::make_unique<RemoteForeground>(connection_, command, false);
  }

  ExitStatus record(RecordRequest request, ChunkSink& sink, const Announce& announce) override {
    request.collector = upload(collector_);
    return record_remotely(connection_, request, sink, announce);
  }

  std::string upload(const std::string& path) override { return upload_by_hash(*this, path); }

 private:
  std::unique_ptr<Machine> outer_;  // the one that carries the connection, if any
  Connection connection_;
  Description about_;
  std::string collector_;
};

}  // namespace

std::unique_ptr<Machine> connect_over_ssh(const Ssh& ssh, const FindParts& find_parts) {
  return std::make_unique<RemoteMachine>(start_agent_over_ssh(ssh, find_parts), find_parts,
                                         nullptr);
}

std::unique_ptr<Machine> connect_to_wsl(std::unique_ptr<Machine> windows,
                                        const std::string& distribution,
                                        const FindParts& find_parts) {
  const std::string label = concat(windows->about().label, windows->is_remote() ? "/" : "",
                                   distribution.empty() ? "wsl" : distribution);
  const auto transport = start_agent_in_wsl(*windows, distribution, label, find_parts);
  return std::make_unique<RemoteMachine>(transport, find_parts, std::move(windows));
}

}  // namespace warptrace
