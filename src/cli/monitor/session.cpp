#include "cli/monitor/session.h"

#include <algorithm>

#include "base/child_process.h"
#include "base/screen.h"
#include "base/text.h"
#include "cli/monitor/outputs.h"
#include "cli/monitor/windows_smi.h"
#include "cli/recording_file.h"
#include "formats/csv/csv_exporter.h"
#include "formats/sample_rows.h"
#include "http/server.h"
#include "report/monitor_screen.h"
#include "report/prometheus.h"
#include "report/telemetry_text.h"

namespace warptrace {
namespace {

constexpr Time kShortestTick = 20 * kMillisecond;
constexpr Time kLongestTick = 250 * kMillisecond;

std::unique_ptr<SampleSource> open_source(const SamplerSettings& settings) {
  try {
    auto sampler = std::make_unique<Sampler>(settings);
    sampler->wait_until_started();
    return sampler;
  } catch (const Error&) {
    std::unique_ptr<SampleSource> other = sample_through_windows(settings);
    if (!other) throw;
    tell_user("NVML does not work in this WSL, so the readings come from Windows's nvidia-smi.exe");
    return other;
  }
}

bool is_csv(std::string_view path) { return path.ends_with(".csv") || path.ends_with(".CSV"); }

std::unique_ptr<RoundWriter> overwrite(File opened, const MonitorRun& run) {
  if (!is_csv(opened.path())) return wtr_writer(run, std::move(opened));
  auto file = std::make_shared<File>(std::move(opened));
  if (file->is_regular()) file->truncate(0);
  return csv_writer(run, [file](std::string_view lines) { file->write(lines); });
}

class Session {
 public:
  explicit Session(MonitorRequest request)
      : request_(std::move(request)), summary_(request_.sampling.interval) {
    if (request_.prometheus)
      server_.emplace(request_.prometheus->address, request_.prometheus->port);
    const TraceClock clock = request_.sampling.clock = TraceClock::start();
    source_ = open_source(request_.sampling);
    run_ = {clock, request_.program.empty() ? "warptrace monitor" : shell_join(request_.program),
            source_->driver_version()};
    if (const std::string& path = request_.output; !path.empty())
      untouched_ = open_recording(path, is_csv(path) ? csv_header(sample_columns()) : "");
    started_ = monotonic_time();
    serve();
  }

  int watch_program() {
    ChildProcess program({.words = request_.program});
    ChildProcess::leave_streams_to_it();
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
    while (!(status = program.status())) {
      program.wait(is_watching ? tick() : kSecond);
      if (is_watching) attempt([this] { pass_on_rounds(source_->take()); });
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
      if (is_live)
        screen_.emplace(concat(host_name(), run_.driver.empty() ? "" : ", driver ", run_.driver),
                        request_.sampling.interval);
      if (!is_live && !file_ && !server_) {
        stdout_ = csv_writer(run_, [this](std::string_view lines) {
          is_read_ &= write_output(Output::kStdout, lines);
        });
      }
      for (auto event = Foreground::Event::kRedraw;
           event != Foreground::Event::kQuit && is_read_ && time_left() > 0;
           event = foreground.wait(tick())) {
        const bool has_news = pass_on_rounds(source_->take());
        if (screen_ && (has_news || event == Foreground::Event::kRedraw))
          Foreground::show(screen_->draw(Foreground::size(), style));
      }
      finish();
    }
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
    const Time shortest = screen_ ? kLongestTick : kShortestTick;
    return std::min(std::clamp(request_.sampling.interval, shortest, kLongestTick), time_left());
  }

  void serve() {
    if (!server_ || !request_.prometheus) return;
    const Time patience = 10 * kSecond + 3 * std::min(request_.sampling.interval, kForever / 4);
    server_->start([this, patience](const HttpRequest& asked) -> HttpResponse {
      if (asked.path != "/metrics") return {.status = 404, .body = "See /metrics.\n"};
      return {.type = "text/plain; version=0.0.4; charset=utf-8",
              .body = metrics_.text(run_.clock.now() - patience)};
    });
    const std::string& address = request_.prometheus->address;
    tell_user(concat("serving http://",
                     contains(address, ":") ? concat("[", address, "]") : address, ":",
                     server_->port(), "/metrics"));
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
    pass_on_rounds(source_->finish());
    if (file_) file_->close();
  }

  void show_summary(Output output) const {
    Page page(terminal_style(output));
    write_telemetry(page, summary_.result());
    write_output(output, page.text());
    if (file_) tell_user("saved; read it with: warptrace report " + shell_join({request_.output}));
  }

  MonitorRequest request_;
  MonitorRun run_;
  MonitorSummary summary_;
  PrometheusPage metrics_;
  std::optional<HttpServer> server_;  // its threads end before what they read
  std::unique_ptr<SampleSource> source_;
  std::optional<File> untouched_;
  std::unique_ptr<RoundWriter> file_;
  std::unique_ptr<RoundWriter> stdout_;
  std::optional<MonitorScreen> screen_;
  Time started_ = 0;
  bool is_read_ = true;  // until stdout's reader has gone
};

}  // namespace

int monitor(MonitorRequest request) {
  const bool runs_program = !request.program.empty();
  Session session(std::move(request));
  if (runs_program) return session.watch_program();
  session.watch();
  return 0;
}

}  // namespace warptrace
