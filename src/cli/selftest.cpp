#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/diagnosis.h"
#include "cli/recording_file.h"
#include "cli/target_options.h"

namespace warptrace {
namespace {

class Selftest : public Subcommand {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "FILE", output_, "Also record the test, which slows its launches");
    target_.declare(options);
  }

  // In a process of its own, so that a driver that crashes is a result and not our end.
  int run() override {
    target_.check();
    std::unique_ptr<Machine> machine;
    try {
      machine = target_.connect();
    } catch (const Error& error) {
      tell_user(error.with_fix());
      return kExitNotStarted;
    }
    const Command test = machine->agent_command({"selftest"});
    const auto [status, is_saved] =
        output_.empty() ? RecordingResult{machine->start_in_foreground(test)->wait_for_end(), true}
                        : record_to_file(*machine, {.command = test, .title = "warptrace selftest"},
                                         output_, false);
    if (status.code == 0 && !is_saved) return kExitUsage;
    if (!status.signal_name.empty())
      tell_user(concat("the test was ended by ", status.signal_name));
    if (output_.empty() && status.code != 0 && !status.by_ctrl_c)
      print_diagnosis(probe_on(*machine), test);
    return pass_on(status);
  }

 private:
  std::string output_;
  TargetOptions target_;
};

}  // namespace

SubcommandEntry selftest_command() {
  return {"selftest", "Check each GPU, and measure its launch latency and copy bandwidth",
          "  warptrace selftest\n"
          "  warptrace selftest --host box -o box.wtr",
          std::make_unique<Selftest>()};
}

}  // namespace warptrace
