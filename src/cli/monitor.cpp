#include <algorithm>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/target_options.h"
#include "monitor/session.h"

namespace warptrace {
namespace {

Endpoint parse_endpoint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port)
    throw Error(concat("'", text, "' is not [ADDRESS:]PORT"), "Write 9835, or 0.0.0.0:9835.");
  std::string address(colon == std::string_view::npos ? "" : text.substr(0, colon));
  std::erase_if(address, [](char c) { return c == '[' || c == ']'; });
  return {address.empty() || address == "localhost" ? "127.0.0.1" : address, *port};
}

void choose_metrics(std::string_view list, SamplerSettings& settings) {
  const std::pair<std::string_view, bool*> others[] = {{"energy_j", &settings.energy},
                                                       {"throttle", &settings.throttle},
                                                       {"processes", &settings.processes}};
  std::vector<std::string_view> wanted = split(list, ',');
  std::vector<std::string> known;
  const auto is_wanted = [&](std::string_view key) {
    return std::erase(wanted, known.emplace_back(key)) > 0;
  };
  for (std::size_t index = 0; index < kMetrics.size(); ++index)
    settings.metrics[index] = is_wanted(kMetrics[index].key);
  for (const auto& [key, is_on] : others) *is_on = is_wanted(key);
  if (!wanted.empty() || list.empty())
    throw Error(concat("there is no metric '", wanted.empty() ? "" : wanted.front(), "'"),
                "There are: " + join(known, ", "));
}

class MonitorCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    request_.sampling.interval = 500 * kMillisecond;
    options.time("--interval", request_.sampling.interval, "Between readings (default 500ms)");
    options.time("--duration", request_.duration, "Stop after this long; a program runs on");
    options.text("-o,--output", "FILE", request_.output, "Record to a .wtr or .csv file");
    options.option(
        "--metrics", "LIST",
        [this](const std::string& list) { choose_metrics(list, request_.sampling); },
        "Read only these, such as util_pct,power_w");
    options.option(
        "--prometheus", "[ADDRESS:]PORT",
        [this](const std::string& text) { request_.prometheus = parse_endpoint(text); },
        "Serve /metrics, on 127.0.0.1 unless an address is given");
    target_.declare(options, true);
    target_.declare_program_options(options);
    options.program(words_, "Watch for as long as this runs");
  }

  int run() override {
    if (request_.sampling.interval < kMillisecond) throw Error("--interval must be at least 1ms");
    if (request_.output == "-")
      throw Error("-o takes a file", "Without it, CSV goes to a pipe by itself.");
    target_.check();
    try {
      request_.machines = target_.connect_all();
      Command program = target_.prepare(*request_.machines.front(), words_);
      if (!words_.empty()) request_.program = std::move(program);
      request_.command_line = shell_join(words_);
      return monitor(std::move(request_));
    } catch (const Error& error) {
      if (words_.empty()) throw;
      tell_user(error.with_fix());
      return kExitNotStarted;
    }
  }

 private:
  MonitorRequest request_;
  TargetOptions target_;
  std::vector<std::string> words_;
};

}  // namespace

SubcommandEntry monitor_command() {
  return {"monitor", "Watch the GPUs live, log them, or serve them to Prometheus",
          "  warptrace monitor\n"
          "  warptrace monitor --interval 100ms -o run.wtr -- python train.py\n"
          "  warptrace monitor --host box1 --host box2\n"
          "  warptrace monitor --prometheus 9835",
          std::make_unique<MonitorCommand>()};
}

}  // namespace warptrace
