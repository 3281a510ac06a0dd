#include "debug/live/gdb_server.h"

#include <algorithm>
#include <atomic>
#include <latch>

#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "debug/live/linux/private_socket.h"
#include "process/subprocess.h"

namespace warptrace {
namespace {

constexpr Time kReadPeriod = 50 * kMillisecond;

// The server shares its stderr with the program.
std::string without_chatter(std::string_view text) {
  constexpr std::string_view kChatter[] = {"stdin/stdout redirected\n",
                                           "Process * created; pid = *\n",
                                           "Remote debugging using stdio\n",
                                           "CUDA initialize failed with error result: 5\n",
                                           "Remote side has terminated connection.*\n",
                                           "Killing process(es): *\n",
                                           "Killing all inferiors\n"};
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (std::ranges::none_of(kChatter, [&](auto own) { return matches_wildcard(line, own); }))
      kept += line;
  }
  return kept;
}

class Server : public GdbServer {
 public:
  Server(Machine& target, Command server, bool as_terminal, Print print)
      : as_terminal_(as_terminal), print_(std::move(print)) {
    server.words.insert(server.words.end(), {"--multi", "--once"});
    if (!as_terminal) {
      // The server would send the program's stdout to stderr. It gives these words to a shell.
      const std::string redirect =
          concat(R"(exec "$0" "$@" >"/proc/self/fd/$)", kSideChannelVariable, '"');
      server.words.insert(server.words.end(),
                          {"--wrapper", "/bin/sh", "-c", shell_join({redirect}), "--"});
    }
    server.words.emplace_back("-");
    using Kind = Streams::Kind;
    program_ = target.start(server, {.input = Kind::kPipe,
                                     .error = as_terminal ? Kind::kTerminal : Kind::kPipe,
                                     .side_channel = !as_terminal});
    start([this] { pass_requests(); });
    start([this] {
      pass(OutputPipe::kStdout, [this](std::string_view bytes) { socket_.write(bytes); });
      socket_.hang_up();
    });
    start([this] {
      pass(OutputPipe::kStderr, [this](std::string_view text) {
        print_(as_terminal_ ? OutputPipe::kStdout : OutputPipe::kStderr, without_chatter(text));
      });
    });
    start([this] {
      if (!as_terminal_)
        pass(OutputPipe::kSideChannel,
             [this](std::string_view text) { print_(OutputPipe::kStdout, text); });
    });
  }

  // At the end of its input, the server kills the program and exits.
  ~Server() override {
    socket_.hang_up();
    const Time deadline = monotonic_time() + 3 * kSecond;
    while (!threads_.try_wait() && monotonic_time() < deadline) sleep_for(5 * kMillisecond);
    program_->signal(Signal::kKill, Reach::kJob);
    is_over_ = true;
    threads_.wait();
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  std::string address() const override { return socket_.address(); }

  ExitStatus outcome(const ExitStatus& of_debugger) override {
    try {
      program_->wait(0);
      return of_debugger;
    } catch (const ConnectionLost& lost) {
      tell_user(lost.what());
      return {.code = kExitConnectionLost};
    }
  }

 private:
  void start(const std::function<void()>& body) {
    start_background_thread("gdbserver", [this, body] {
      body();
      threads_.count_down();
    });
  }

  void pass_requests() {
    while (const std::optional<std::string> bytes = socket_.read(kReadPeriod)) {
      if (!bytes->empty() && !program_->write(*bytes)) break;
    }
    program_->close_input();
  }

  void pass(OutputPipe output, const std::function<void(std::string_view)>& take) {
    while (!is_over_) {
      const std::optional<std::string> bytes = program_->read(output, kReadPeriod);
      if (!bytes) return;
      if (!bytes->empty()) take(*bytes);
    }
  }

  bool as_terminal_;
  Print print_;
  PrivateSocket socket_;
  std::unique_ptr<RunningProgram> program_;
  std::atomic<bool> is_over_ = false;
  std::latch threads_{4};
};

}  // namespace

std::unique_ptr<GdbServer> start_gdb_server(Machine& target, Command server, bool as_terminal,
                                            GdbServer::Print print) {
  return std::make_unique<Server>(target, std::move(server), as_terminal, std::move(print));
}

}  // namespace warptrace
