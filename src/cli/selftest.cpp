#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/recording_file.h"
#include "target/installation.h"

namespace warptrace {
namespace {

class Selftest : public Subcommand {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "FILE", output_, "Also record the test, which slows its launches");
  }

  // In a process of its own, so that a driver that crashes is a result and not our end.
  int run() override {
    const std::vector<std::string> command = {agent_path(), "selftest"};
    if (!output_.empty()) {
      return record_to_file({.command = command, .settings = {}, .title = "warptrace selftest"},
                            output_, false);
    }
    ChildProcess test({.words = command, .environment = {}});
    std::optional<ExitStatus> status;
    while (!(status = test.status())) test.wait(kSecond);
    if (!status->signal_name.empty())
      tell_user(concat("the test was ended by ", status->signal_name));
    return pass_on(*status);
  }

 private:
  std::string output_;
};

}  // namespace

SubcommandEntry selftest_command() {
  return {"selftest", "Check each GPU, and measure its launch latency and copy bandwidth",
          "  warptrace selftest\n"
          "  warptrace selftest -o this-machine.wtr",
          std::make_unique<Selftest>()};
}

}  // namespace warptrace
