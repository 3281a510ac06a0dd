#include "base/error.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/placeholders.h"
#include "cli/recording_file.h"
#include "cli/target_options.h"
#include "nvidia/cupti_search.h"
#include "trace/rank.h"
#include "trace/records.h"

namespace warptrace {
namespace {

class Record : public Subcommand {
 public:
  void declare(Options& options) override {
    CaptureSettings& settings = request_.settings;
    options.text("-o,--output", "FILE", output_,
                 "Default: a new warptrace-N.wtr; %h is the host, %p the pid and %r the rank");
    options.time("--delay", settings.delay, "Start recording this long after the program");
    options.time("--duration", settings.duration,
                 "Stop recording after this long; the program runs on");
    options.text("--range", "NAME", settings.range,
                 "Only work launched in this NVTX range, or 'profiler'");
    options.time("--keep", request_.keep,
                 "Keep only this last stretch, and save it when the job stalls");
    options.number("--auto-snapshots", request_.most_unasked, 0,
                   "With --keep, the most stalls to save (default 5)");
    options.flag("--standby", settings.standby, "Trace nothing until warptrace snapshot asks");
    declare_choice(options, "--graphs", {GraphDetail::kNodes, GraphDetail::kWhole}, settings.graphs,
                   "Each kernel of a graph (default), or each launch");
    declare_choice(options, "--calls",
                   {CallDetail::kLaunches, CallDetail::kAll, CallDetail::kNoCalls}, settings.calls,
                   "Default: those that launch, copy, wait or allocate");
    declare_choice(
        options, "--stacks",
        {StackDetail::kPython, StackDetail::kNative, StackDetail::kAll, StackDetail::kNoStacks},
        settings.stacks, "Default: Python's, and native ones where they are nearly free");
    options.flag("--no-source", omits_source_,
                 "Keep the text of your source lines out of the file");
    options.text("--cupti", "PATH", settings.cupti_path,
                 "The CUPTI library to use, or a folder with one");
    options.number("--buffer-mib", settings.buffer_mib, 1,
                   "The most buffer memory per process (default 256)");
    options.time("--sample", request_.sample_interval,
                 "Read the sensors this often (default 100ms; 0s for never)");
    options.flag("--counters", request_.counters,
                 "Sample the GPU's hardware counters, to see what limits each kernel");
    options.time("--counter-interval", request_.counter_interval,
                 "Sample them this often (default 1ms for each GPU)");
    options.flag("-q,--quiet", quiet_, "Do not print the report at the end");
    target_.declare(options);
    target_.declare_program_options(options);
    options.program(program_, "What to run");
  }

  int run() override {
    if (program_.empty())
      throw Error("record needs a program to run", "Write: warptrace record -- PROGRAM");
    CaptureSettings& settings = request_.settings;
    if (settings.duration == 0) throw Error("--duration is 0, which would record nothing");
    if (request_.sample_interval > 0 && request_.sample_interval < kMillisecond)
      throw Error("--sample must be at least 1ms");
    if (const Time interval = request_.counter_interval; interval != 0) {
      if (interval < 20 * kMicrosecond || interval > 100 * kMillisecond)
        throw Error("--counter-interval must be from 20us to 100ms");
      request_.counters = true;
    }
    if (request_.keep == kForever && request_.most_unasked != RecordRequest().most_unasked)
      throw Error("--auto-snapshots needs --keep", "Add one, such as --keep 60s.");
    if (request_.keep < kSecond) throw Error("--keep must be at least 1s");
    if (settings.standby && (request_.counters || settings.delay > 0 ||
                             settings.duration < kForever || !settings.range.empty())) {
      throw Error("--standby does not go with --delay, --duration, --range or --counters",
                  "warptrace snapshot --duration says what to trace.");
    }
    // Where tracing ends or pauses, silence says nothing.
    if (settings.duration < kForever || !settings.range.empty()) request_.most_unasked = 0;
    settings.keeps_source = !omits_source_;
    target_.check();
    if (!target_.is_remote()) settings.cupti_path = checked_cupti_option(settings.cupti_path);
    const std::string output = expand_placeholders(output_, target_.first_host());
    return pass_on(record_into(output));
  }

 private:
  ExitStatus record_into(const std::string& output) {
    std::unique_ptr<Machine> machine;
    try {
      machine = target_.connect();
      request_.command = target_.prepare(*machine, program_);
    } catch (const Error& error) {
      tell_user(error.with_fix());
      return {.code = kExitNotStarted};
    }
    request_.title = shell_join(program_);
    request_.settings.cupti_path = target_.path_on_target(request_.settings.cupti_path);
    return record_to_file(*machine, std::move(request_), output, !quiet_).status;
  }

  template <class Enum>
  static void declare_choice(Options& options, const std::string& name,
                             const std::vector<Enum>& values, Enum& chosen,
                             const std::string& help) {
    std::vector<std::string> words;
    words.reserve(values.size());
    for (const Enum value : values) words.emplace_back(name_of(value));
    options.choice(
        name, words, [values, &chosen](std::size_t index) { chosen = values[index]; }, help);
  }

  std::vector<std::string> program_;
  TargetOptions target_;
  RecordRequest request_;
  std::string output_;
  bool quiet_ = false;
  bool omits_source_ = false;
};

}  // namespace

SubcommandEntry record_command() {
  return {"record", "Run a CUDA program, record what its GPUs do, and report on it",
          "  warptrace record -- ./app\n"
          "  warptrace record -o steps.wtr --range step -- python train.py\n"
          "  warptrace record --keep 60s -- python train.py\n"
          "  warptrace record --host box --upload ./app -- ./app",
          std::make_unique<Record>()};
}

}  // namespace warptrace
