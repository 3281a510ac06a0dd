#include <deque>
#include <map>

#include "base/own_process.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "base/waiting.h"
#include "nvidia/cupti_search.h"
#include "process/standard_streams.h"
#include "process/subprocess.h"
#include "protocol/messages.h"
#include "target/agent/cache.h"
#include "target/agent/jobs.h"

namespace warptrace::agent {
namespace {

// A program can be this far ahead of a slow link, on each stream, before it has to wait.
constexpr std::size_t kBacklog = std::size_t{64} << 20;
// Between asking a program to end and killing it.
constexpr Time kGrace = 3 * kSecond;

// An SSH command gets no login's PATH. These go last, so that they hide nothing.
void add_cuda_to_path() {
  std::vector<std::string> folders = environment_paths("PATH");
  std::vector<std::string> candidates;
  for (const std::string& toolkit : cuda_toolkits()) candidates.push_back(toolkit + "/bin");
  if (!kWindows) candidates.emplace_back("/usr/lib/wsl/lib");
  for (const std::string& folder : candidates) {
    if (is_directory(folder) && std::ranges::find(folders, folder) == folders.end())
      folders.push_back(kWindows ? replace_all(folder, "/", "\\") : folder);
  }
  set_environment("PATH", join(folders, kWindows ? ";" : ":"));
}

Hello describe_ourselves() {
  Hello hello{own_platform(), host_name(), os_description(), executable_path()};
  for (int byte = 0; byte < 256; ++byte) hello.every_byte += static_cast<char>(byte);
  return hello;
}

void pass_input(Link& link, LinkLane lane, Subprocess& program) {
  while (const std::optional<std::string> bytes = link.read(lane, kForever)) {
    if (!program.write(*bytes)) link.refuse(lane);
  }
  program.close_input();
}

void forward_output(Link& link, LinkLane lane, Subprocess& program, OutputPipe output) {
  while (const std::optional<std::string> bytes = program.read(output, kForever)) {
    if (!link.write(lane, *bytes)) program.stop_reading(output);
  }
  link.end(lane);
}

using Programs = std::vector<std::shared_ptr<Subprocess>>;

// What a program that ended by itself has left behind stays, as it would on the host.
void end_all(Programs programs) {
  std::erase_if(programs, [](const auto& program) { return program->wait(0).has_value(); });
  for (const auto& program : programs) {
    program->signal(kWindows ? Signal::kInterrupt : Signal::kHangUp, Reach::kJob);
    program->signal(Signal::kContinue, Reach::kJob);
  }
  const Time deadline = monotonic_time() + kGrace;
  for (const auto& program : programs) {
    program->wait(deadline - monotonic_time());
    program->signal(Signal::kKill, Reach::kJob);
  }
}

// From the link's thread to the main one, which must be the parent of all programs.
class Inbox {
 public:
  void put(std::optional<Frame> message) {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
    changed_.notify_one();
  }

  std::optional<Frame> take() {
    std::unique_lock lock(mutex_);
    wait_until(changed_, lock, kForever, [this] { return !messages_.empty(); });
    std::optional<Frame> message = std::move(messages_.front());
    messages_.pop_front();
    return message;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::optional<Frame>> messages_;  // nothing marks the end
};

class Server {
 public:
  Server()
      : link_(std::make_shared<Link>(
            Link::Wire{
                read_input,
                [](std::string_view bytes) { return write_bytes(OutputPipe::kStdout, bytes); },
                [inbox = inbox_] { inbox->put(std::nullopt); }},
            Link::Listener{[inbox = inbox_](Frame message) { inbox->put(std::move(message)); },
                           [inbox = inbox_] { inbox->put(std::nullopt); }},
            kBacklog)) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() {
    link_->close();
    Programs all;
    for (const auto& [id, program] : programs_) all.push_back(program);
    for (const auto& program : released_) all.push_back(program.lock());
    std::erase(all, nullptr);
    end_all(std::move(all));
  }

  void run() {
    link_->send({FrameKind::kHello, encode(describe_ourselves())});
    while (const std::optional<Frame> message = inbox_->take()) {
      if (message->kind == FrameKind::kStart) {
        start(message->program, decode<StartRequest>(message->payload));
      } else if (programs_.contains(message->program)) {
        act_on_program(*message);
      }
    }
  }

 private:
  void start(std::uint32_t id, const StartRequest& request) {
    std::shared_ptr<Subprocess> program;
    try {
      program = std::make_shared<Subprocess>(request.command, request.streams);
    } catch (const Error& error) {
      link_->send(failure_frame(error, id));
      return;
    }
    programs_[id] = program;
    link_->open(id);
    link_->send({FrameKind::kStarted, {}, id});
    start_background_thread("input",
                            [=, link = link_] { pass_input(*link, input_lane(id), *program); });
    for (const OutputPipe output : kOutputPipes) {
      start_background_thread("output", [=, link = link_] {
        forward_output(*link, lane_of(id, output), *program, output);
      });
    }
    start_background_thread("wait", [=, link = link_] {
      if (const auto status = program->wait(kForever))
        link->send({FrameKind::kEnded, encode(*status), id});
    });
  }

  void act_on_program(const Frame& message) {
    const std::shared_ptr<Subprocess> program = programs_.at(message.program);
    if (message.kind == FrameKind::kSignal) {
      const auto request = decode<SignalRequest>(message.payload);
      program->signal(request.signal, request.reach);
    } else if (message.kind == FrameKind::kResize) {
      program->resize(decode<WindowSize>(message.payload));
    } else if (message.kind == FrameKind::kRelease) {
      programs_.erase(message.program);
      link_->forget(message.program);
      released_.push_back(program);
      start_background_thread("end", [program] { end_all({program}); });
    }
  }

  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  std::shared_ptr<Link> link_;
  std::map<std::uint32_t, std::shared_ptr<Subprocess>> programs_;
  std::vector<std::weak_ptr<Subprocess>> released_;  // perhaps still within their grace
};

}  // namespace

int serve(const Arguments& /*arguments*/) {
  add_cuda_to_path();
  mark_as_used(parent_path(executable_path()));
  clear_unused_folders();
  write_bytes(OutputPipe::kStdout, concat("\n", kReadyLine, "\n"));
  Server().run();
  return 0;
}

}  // namespace warptrace::agent
