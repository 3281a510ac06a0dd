#include "remote/connection.h"

#include <map>

#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "base/waiting.h"
#include "remote/machine.h"

namespace warptrace {
namespace {

constexpr std::size_t kBacklog = 256 << 10;
constexpr Time kHelloTimeout = 30 * kSecond;
constexpr Time kCloseTimeout = 5 * kSecond;  // longer than the agent's grace for its programs
constexpr Time kFewHeartbeats = 3 * kSecond;

// Long enough for a laptop to change networks, which TCP may survive.
Time chosen_timeout() {
  const std::string chosen = environment(kLinkTimeoutVariable);
  try {
    return chosen.empty() ? 120 * kSecond : std::max(parse_duration(chosen), kFewHeartbeats);
  } catch (const Error& error) {
    throw Error(concat(kLinkTimeoutVariable, ": ", error.what()), error.fix());
  }
}

struct Progress {
  bool has_started = false;
  std::optional<Error> failure;
  std::optional<ExitStatus> status;
};

// What the link's thread has heard.
struct News {
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Hello> hello;
  std::map<std::uint32_t, Progress> programs;
  std::uint32_t last_id = 0;
  bool has_ended = false;
  std::string reason_to_abandon;

  void take(const std::string& label, const Frame& message) {
    const std::lock_guard lock(mutex);
    if (message.kind == FrameKind::kHello && !hello) hello = decode<Hello>(message.payload);
    if (const auto found = programs.find(message.program); found != programs.end()) {
      Progress& program = found->second;
      if (message.kind == FrameKind::kStarted) program.has_started = true;
      if (message.kind == FrameKind::kFailure) program.failure = error_from(label, message.payload);
      if (message.kind == FrameKind::kEnded) program.status = decode<ExitStatus>(message.payload);
    }
    changed.notify_all();
  }

  void hear_of_end() {
    const std::lock_guard lock(mutex);
    has_ended = true;
    changed.notify_all();
  }

  // Also returns when the link ends.
  template <class Predicate>
  std::unique_lock<std::mutex> wait_for(Time timeout, const Predicate& is_there) {
    std::unique_lock lock(mutex);
    wait_until(changed, lock, timeout, [&] { return has_ended || is_there(); });
    return lock;
  }
};

}  // namespace

struct Connection::Shared {
  explicit Shared(const std::shared_ptr<Transport>& given)
      : transport(given),
        link({[given](Time timeout) { return given->read(timeout); },
              [given](std::string_view bytes) { return given->program().write(bytes); },
              [given] { given->program().close_input(); }},
             {[heard = news, given](const Frame& message) { heard->take(given->label(), message); },
              [heard = news] { heard->hear_of_end(); }},
             kBacklog) {}

  void cut() const { transport->program().signal(Signal::kKill, Reach::kProcess); }

  // With the news locked.
  ConnectionLost loss() const {
    std::string reason = news->reason_to_abandon;
    if (reason.empty()) reason = link.ending().value_or("");
    if (reason.empty()) reason = transport->stderr_tail();
    cut();
    return ConnectionLost(concat("the connection to ", transport->label(), " was lost",
                                 reason.empty() ? "" : concat(" (", reason, ")")));
  }

  std::shared_ptr<Transport> transport;
  std::shared_ptr<News> news = std::make_shared<News>();
  Link link;
};

namespace {

class RemoteProgram : public RunningProgram {
 public:
  explicit RemoteProgram(std::shared_ptr<Connection::Shared> connection)
      : connection_(std::move(connection)), link_(connection_->link), news_(*connection_->news) {
    const std::lock_guard lock(news_.mutex);
    id_ = ++news_.last_id;
    progress_ = &news_.programs[id_];
    link_.open(id_);
  }
  RemoteProgram(const RemoteProgram&) = delete;
  RemoteProgram& operator=(const RemoteProgram&) = delete;

  ~RemoteProgram() override {
    link_.send({FrameKind::kRelease, {}, id_});
    link_.forget(id_);
    const std::lock_guard lock(news_.mutex);
    news_.programs.erase(id_);
  }

  void start(const StartRequest& request) {
    link_.send({FrameKind::kStart, encode(request), id_});
    const auto lock =
        news_.wait_for(kForever, [this] { return progress_->has_started || progress_->failure; });
    if (const std::optional<Error>& failure = progress_->failure) throw Error(*failure);
    if (!progress_->has_started) throw connection_->loss();
  }

  bool write(std::string_view bytes) override { return link_.write(input_lane(id_), bytes); }
  void close_input() override { link_.end(input_lane(id_)); }

  std::optional<std::string> read(OutputPipe output, Time timeout) override {
    return link_.read(lane_of(id_, output), timeout);
  }
  void stop_reading(OutputPipe output) override { link_.refuse(lane_of(id_, output)); }

  void signal(Signal signal, Reach reach) override {
    link_.send({FrameKind::kSignal, encode(SignalRequest{signal, reach}), id_});
  }
  void resize(WindowSize window) override { link_.send({FrameKind::kResize, encode(window), id_}); }

  std::optional<ExitStatus> wait(Time timeout) override {
    const auto lock = news_.wait_for(timeout, [this] { return progress_->status.has_value(); });
    // A status that has overtaken some of the output must not hide that this is lost.
    if (news_.has_ended && (!progress_->status || is_output_cut())) throw connection_->loss();
    return progress_->status;
  }

 private:
  bool is_output_cut() const {
    return !std::ranges::all_of(
        kOutputPipes, [this](OutputPipe output) { return link_.has_ended(lane_of(id_, output)); });
  }

  std::shared_ptr<Connection::Shared> connection_;
  Link& link_;
  News& news_;
  std::uint32_t id_ = 0;
  Progress* progress_ = nullptr;
};

}  // namespace

Connection::Connection(const std::shared_ptr<Transport>& transport)
    : shared_(std::make_shared<Shared>(transport)), silence_timeout_(chosen_timeout()) {
  News& news = *shared_->news;
  const auto lock = news.wait_for(kHelloTimeout, [&] { return news.hello.has_value(); });
  if (!news.hello) {
    if (shared_->link.ending() == "") throw shared_->loss();
    shared_->cut();
    throw Error(concat("the login shell of ", label(), " does not pass the agent's data unchanged"),
                "Make sh, cmd.exe or PowerShell itself the login shell, without a wrapper or a "
                "terminal in between.");
  }
  hello_ = *news.hello;
  resume();
}

Connection::~Connection() {
  shared_->link.close();
  shared_->news->wait_for(is_silent() ? 0 : kCloseTimeout, [] { return false; });
  shared_->cut();
}

const std::string& Connection::label() const { return shared_->transport->label(); }

std::unique_ptr<RunningProgram> Connection::start(const Command& command, const Streams& streams) {
  auto program = std::make_unique<RemoteProgram>(shared_);
  program->start({command, streams});
  return program;
}

bool Connection::is_silent() const { return shared_->link.silence() >= kFewHeartbeats; }

void Connection::abandon(const std::string& reason) {
  const std::lock_guard lock(shared_->news->mutex);
  shared_->news->reason_to_abandon = reason;
  shared_->link.break_off();
}

void Connection::suspend() {
  shared_->link.set_timeout(kForever);
  shared_->link.flush(kSecond);
}

void Connection::resume() { shared_->link.set_timeout(silence_timeout_); }

Error error_from(const std::string& label, std::string_view failure_payload) {
  const auto failure = decode<Failure>(failure_payload);
  const bool may_be_ours = failure.cause.ends_with(kNoSuchProgram);
  return Error(
      concat("on ", label, ": ", failure.cause),
      concat(failure.fix,
             may_be_ours ? " To run one of this machine's, add --upload with its path." : ""));
}

}  // namespace warptrace
