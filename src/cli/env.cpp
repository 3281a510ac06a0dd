#include <algorithm>

#include "base/error.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/doctor/facts_source.h"
#include "process/child_process.h"
#include "setup/doctor.h"
#include "setup/toolkit_switch.h"

namespace warptrace {
namespace {

std::string toolkit_list(const facts::Machine& machine) {
  if (machine.toolkits.empty())
    tell_user("no CUDA toolkit was found. warptrace env DIR takes one from any folder.");
  std::string text;
  for (const facts::Toolkit& toolkit : machine.toolkits) {
    std::string version = toolkit.version ? toolkit.version.text() : "?";
    version.resize(std::max<std::size_t>(version.size(), 9), ' ');
    text += concat(&toolkit == setup::active_toolkit(machine) ? "* " : "  ", version, " ",
                   printable(toolkit.root), toolkit.nvcc.empty() ? "  (without nvcc)" : "", "\n");
  }
  return text;
}

class Env : public Subcommand {
 public:
  void declare(Options& options) override {
    options.option(
        "--for", "PACKAGE",
        [this](const std::string& text) { package_ = setup::parse_requirement(text); },
        "The toolkit and cuDNN that this framework needs");
    options.choice(
        "--shell", setup::shell_names(),
        [this](std::size_t index) { shell_ = static_cast<setup::Shell>(index); },
        "Default: the one in $SHELL");
    options.text("--python", "PATH", python_, "Where --for looks, if not in the active Python");
    options.optional_arguments("[V | DIR] [-- PROGRAM [ARG...]]", choice_, program_,
                               "A toolkit, and what to run with it");
  }

  int run() override {
    if (choice_.size() + (package_ ? 1 : 0) > 1)
      throw Error("env takes one toolkit", "Write: warptrace env 12.4 -- PROGRAM");
    const bool only_lists = choice_.empty() && !package_;
    if (only_lists && !program_.empty())
      throw Error("env needs a toolkit to run a program with",
                  "Write: warptrace env 12.4 -- PROGRAM");

    std::vector<std::string> arguments = {"--trial", "0"};
    if (!python_.empty()) arguments.insert(arguments.end(), {"--python", python_});
    const bool is_folder = !choice_.empty() && choice_[0].find_first_of("/\\") != std::string::npos;
    if (is_folder) arguments.insert(arguments.end(), {"--toolkit", choice_[0]});
    facts::Machine machine = facts::from_json(local_probe(arguments));
    // Entries that we keep must stay byte for byte, and JSON holds only UTF-8.
    for (const char* name : {"PATH", "LD_LIBRARY_PATH"})
      machine.environment[name] = environment(name);
    if (only_lists) return print(toolkit_list(machine));

    setup::Choice chosen;
    if (package_) {
      chosen = setup::select_for(machine, *package_);
    } else if (is_folder) {
      chosen = setup::select_by_folder(machine, real_path(choice_[0]));
    } else {
      chosen = setup::select_by_version(machine, setup::parse_typed_version(choice_[0], "12.4"));
    }
    for (const std::string& warning : chosen.warnings) tell_user(warning);
    const Variables settings = setup::settings_for(machine, chosen);
    return program_.empty() ? print(script(settings, shell_.value_or(setup::usual_shell(machine))))
                            : run_program(settings);
  }

 private:
  static std::string script(const Variables& settings, setup::Shell shell) {
    std::string text;
    for (const auto& [name, value] : settings) text += setup::assignment(name, value, shell) + "\n";
    if (shell != setup::Shell::kCmd) return text;
    const bool is_ascii =
        std::ranges::none_of(text, [](char letter) { return (letter & 0x80) != 0; });
    return replace_all(concat(is_ascii ? "" : "@chcp 65001 >nul\n", text), "\n", "\r\n");
  }

  static int print(const std::string& text) {
    print_result(text);
    return 0;
  }

  int run_program(const Variables& settings) const {
    std::optional<ChildProcess> program;
    try {
      program.emplace(Command{.words = program_, .environment = settings});
    } catch (const Error& error) {
      tell_user(error.with_fix());
      return kExitNotStarted;
    }
    ChildProcess::leave_streams_to_it();
    std::optional<ExitStatus> status;
    while (!(status = program->status())) program->wait(kSecond);
    return pass_on(*status);
  }

  std::vector<std::string> choice_;
  std::vector<std::string> program_;
  std::optional<setup::Requirement> package_;
  std::optional<setup::Shell> shell_;
  std::string python_;
};

}  // namespace

SubcommandEntry env_command() {
  return {"env", "List the CUDA toolkits, or switch to one",
          "  warptrace env\n"
          "  eval \"$(warptrace env 12.4)\"\n"
          "  warptrace env --for tensorflow -- python train.py",
          std::make_unique<Env>()};
}

}  // namespace warptrace
