#include "monitor/session.h"

#include <algorithm>

#include "base/system.h"
#include "base/text.h"
#include "base/whole_files.h"
#include "export/live_file.h"
#include "http/server.h"
#include "monitor/monitor_screen.h"
#include "monitor/outputs.h"
#include "monitor/prometheus.h"
#include "process/screen.h"
#include "report/telemetry_text.h"

namespace warptrace {
namespace {

constexpr Time kShortestTick = 20 * kMillisecond;
constexpr Time kLongestTick = 250 * kMillisecond;
constexpr Time kUnwatchedTick = 500 * kMillisecond;  // each wake-up can cost 100 us

std::string heading_for(const std::vector<WatchedMachine>& machines) {
  if (machines.size() > 1) return concat(machines.size(), " machines");
  const WatchedMachine& only = machines.front();
  return concat(only.host_name, only.driver.empty() ? "" : ", driver ", only.driver);
}

bool is_csv(std::string_view path) { return kind_by_extension(path) == OutputKind::kCsv; }

std::unique_ptr<RoundWriter> overwrite(File opened, const MonitorRun& run) {
  if (!is_csv(opened.path())) return wtr_writer(run, std::move(opened));
  auto file = std::make_shared<File>(std::move(opened));
  if (file->is_regular()) file->truncate(0);
  return csv_writer(run, [file](std::string_view lines) { file->write(lines); });
}

class Session {
 public:
  explicit Session(MonitorRequest request)
      : request_(std::move(request)),
        summary_(request_.sampling.interval),
        run_{.clock = request_.sampling.clock = TraceClock::start()},
        fleet_(request_.machines, request_.sampling) {
    if (request_.prometheus)
      server_.emplace(request_.prometheus->address, request_.prometheus->port);
    run_.command = request_.program ? request_.command_line : "warptrace monitor";
    run_.machines = fleet_.machines();
    if (const std::string& path = request_.output; !path.empty()) {
      untouched_ =
          open_recording(path, is_csv(path) ? OutputKind::kCsvLog : OutputKind::kRecording);
      file_identity_ = untouched_->identity();
    }
    is_read_live_ =
        server_ || !(untouched_ ? untouched_->is_regular() : is_regular_file("/dev/stdout"));
    started_ = monotonic_time();
    serve();
  }

  int watch_program(const Command& command) {
    const auto program = request_.machines.front()->start_in_foreground(command);
    std::optional<ExitStatus> status;
    bool is_watching = true;
    // Whatever happens to us, the program runs on.
    const auto attempt = [&](const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        is_watching = false;
        tell_user(concat(error.with_fix(), " Monitoring stops here."));
      }
    };
    attempt([this] { begin_file(); });
    while (!(status = program->status())) {
      program->wait(is_watching ? tick() : kSecond);
      if (is_watching) attempt([this] { take_rounds(); });
      if (is_watching && time_left() == 0) {
        is_watching = false;
        attempt([this] { finish(); });
      }
    }
    if (is_watching) attempt([this] { finish(); });
    show_summary(Output::kStderr);
    return pass_on(*status);
  }

  void watch() {
    const TerminalStyle style = terminal_style(Output::kStdout);
    const bool is_live =
        style.is_terminal && environment("TERM") != "dumb" && Foreground::has_terminal();
    begin_file();
    {
      Foreground foreground(is_live);
      is_read_live_ |= is_live;
      if (is_live) screen_.emplace(heading_for(run_.machines), request_.sampling.interval);
      if (!is_live && !file_ && !server_) {
        stdout_ =
            csv_writer(run_, [this](std::string_view lines) { is_read_ &= print_result(lines); });
      }
      for (auto event = Foreground::Event::kRedraw;
           event != Foreground::Event::kQuit && is_read_ && time_left() > 0;
           event = foreground.wait(tick())) {
        const bool has_news = take_rounds();
        if (screen_ && (has_news || event == Foreground::Event::kRedraw))
          Foreground::show(screen_->draw(Foreground::size(), style));
      }
      finish();
    }
    tell_of_failures();
    if (is_read_) show_summary(is_live ? Output::kStdout : Output::kStderr);
  }

 private:
  // Only once the program has started, so that a mistyped one costs no earlier file.
  void begin_file() {
    if (untouched_) file_ = overwrite(*std::move(untouched_), run_);
  }

  Time time_left() const {
    return std::max<Time>(request_.duration - (monotonic_time() - started_), 0);
  }

  Time tick() const {
    if (!is_read_live_) return std::min(kUnwatchedTick, time_left());
    const Time shortest = screen_ ? kLongestTick : kShortestTick;
    return std::min(std::clamp(request_.sampling.interval, shortest, kLongestTick), time_left());
  }

  void serve() {
    if (!server_ || !request_.prometheus) return;
    const Time max_age = 10 * kSecond + 3 * std::min(request_.sampling.interval, kForever / 4);
    server_->start([this, max_age](const HttpRequest& asked) -> HttpResponse {
      if (asked.path != "/metrics") return {.status = 404, .body = "See /metrics.\n"};
      return {.type = "text/plain; version=0.0.4; charset=utf-8",
              .body = metrics_.text(run_.clock.now() - max_age)};
    });
    const std::string& address = request_.prometheus->address;
    tell_user(concat("serving http://",
                     contains(address, ":") ? concat("[", address, "]") : address, ":",
                     server_->port(), "/metrics"));
  }

  bool take_rounds() {
    try {
      const bool has_news = pass_on_rounds(fleet_.take());
      if (!screen_) tell_of_failures();
      return has_news;
    } catch (const ConnectionLost&) {
      if (file_) file_->save();
      throw;
    }
  }

  void tell_of_failures() {
    for (const std::string& failure : fleet_.take_failures()) tell_user(failure);
  }

  bool pass_on_rounds(const std::vector<SampleRound>& rounds) {
    for (const SampleRound& round : rounds) {
      summary_.add(round);
      if (server_) metrics_.add(round);
      if (screen_) screen_->add(round);
    }
    if (stdout_) stdout_->write(rounds);
    if (file_) file_->write(rounds);
    return !rounds.empty();
  }

  void finish() {
    pass_on_rounds(fleet_.finish());
    if (!file_) return;
    file_->close();
    check_still_in_place(request_.output, file_identity_);
    is_saved_ = true;
  }

  void show_summary(Output output) const {
    Page page(terminal_style(output));
    write_telemetry(page, summary_.result());
    write_output(output, page.text());
    if (is_saved_)
      tell_user("saved; read it with: warptrace report " + shell_join({request_.output}));
  }

  MonitorRequest request_;
  MonitorSummary summary_;
  MonitorRun run_;
  Fleet fleet_;
  PrometheusPage metrics_;
  std::optional<HttpServer> server_;  // its threads end before what they read
  std::optional<File> untouched_;
  std::string file_identity_;
  std::unique_ptr<RoundWriter> file_;
  std::unique_ptr<RoundWriter> stdout_;
  std::optional<MonitorScreen> screen_;
  Time started_ = 0;
  bool is_saved_ = false;
  bool is_read_live_ = true;
  bool is_read_ = true;  // until stdout's reader has gone
};

}  // namespace

int monitor(MonitorRequest request) {
  const std::optional<Command> program = request.program;
  Session session(std::move(request));
  if (program) return session.watch_program(*program);
  session.watch();
  return 0;
}

}  // namespace warptrace
