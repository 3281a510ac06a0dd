#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/whole_files.h"
#include "cli/commands.h"
#include "cli/debug/crash_run.h"
#include "cli/target_options.h"
#include "debug/agent_calls.h"
#include "debug/live/session.h"
#include "local/local_machine.h"
#include "nvidia/cupti_search.h"

namespace warptrace {
namespace {

class Debug : public Subcommand {
 public:
  void declare(Options& options) override {
    options.option(
        "--ex", "COMMAND", [this](const std::string& command) { commands_.push_back(command); },
        "Run this cuda-gdb command, and exit after the last; may be repeated");
    options.choice(
        "--debugger", {"auto", "local", "target"},
        [this](std::size_t index) { place_ = static_cast<DebuggerPlace>(index); },
        "Where cuda-gdb runs; by default here, if it can");
    options.flag("--mi", for_ide_, "Act as an IDE's gdb; the IDE may name the program");
    options.text("--interpreter", "mi2|mi3", interpreter_, "As gdb's, for IDEs that add it");
    options.text("--tty", "PATH", terminal_, "Likewise");
    options.flag("--nx", skips_init_files_, "Likewise");
    options.flag("--version", wants_version_, "Likewise: print the version of that cuda-gdb");
    options.flag("--crash", wants_crash_, "Use no debugger, and report the kernel that faults");
    options.flag("--json", crash_.as_json, "With --crash: one line of JSON, last on stderr");
    options.flag("--no-rerun", never_runs_again_, "With --crash: no second run to find the line");
    options.text("-o,--output", "FILE", crash_.output, "With --crash: keep the recording");
    options.text("--cupti", "PATH", crash_.cupti, "With --crash: as for record");
    target_.declare(options);
    target_.declare_program_options(options);
    options.program(program_, "What to debug");
  }

  int run() override {
    check_usage();
    ExitStatus status{.code = kExitNotStarted};
    try {
      machine_ = target_.connect();
      setting_ = target_.prepare(*machine_, program_);
      status = wants_crash_ ? run_checked() : run_debugger();
    } catch (const CannotDebug& error) {
      tell_user(error.with_fix());
      for (const std::string& command : error.commands)
        write_output(Output::kStderr, concat("  ", printable(command), "\n"));
    } catch (const Error& error) {
      tell_user(error.with_fix());
    }
    machine_.reset();
    return pass_on(status);
  }

 private:
  void check_usage() {
    if (for_ide_ && wants_crash_) throw Error("--mi and --crash do not go together");
    if (!commands_.empty() && (for_ide_ || wants_crash_))
      throw Error(concat("--ex does not go with ", for_ide_ ? "--mi" : "--crash"));
    if (!wants_crash_ &&
        (crash_.as_json || never_runs_again_ || !crash_.output.empty() || !crash_.cupti.empty()))
      throw Error("--json, --no-rerun, -o and --cupti need --crash");
    if (!for_ide_ && (!interpreter_.empty() || !terminal_.empty()))
      throw Error("--interpreter and --tty need --mi");
    if (!interpreter_.empty() && !interpreter_.starts_with("mi"))
      throw Error(concat("--interpreter: cuda-gdb has no ", interpreter_), "Write mi2 or mi3.");
    if (program_.empty() && (wants_crash_ || (!for_ide_ && !wants_version_)))
      throw Error("debug needs a program", "Write: warptrace debug -- PROGRAM");
    target_.check();
    if (!target_.is_remote()) crash_.cupti = checked_cupti_option(crash_.cupti);
  }

  // Finds the program on the target, and uploads one that is only here.
  Debuggee place(const std::string& word, ProgramSurvey& survey) {
    const std::string placed = target_.path_on_target(word);
    survey = examine_on(*machine_, setting_, placed);
    const bool is_here = machine_->is_remote() && is_regular_file(word);
    if (!survey.path.empty() && (placed != word || !is_here))
      return {survey.path, placed != word ? real_path(word) : ""};
    if (!survey.path.empty()) {
      tell_user(concat(machine_->about().label, " has a ", word,
                       " of its own, and that one runs. For this machine's, add --upload ",
                       shell_join({word})));
      return {survey.path, ""};
    }
    if (!is_here) {
      throw Error(
          concat("there is no program ", word, machine_->is_remote() ? " here or there" : ""),
          contains(word, "/")
              ? ""
              : concat("For one in this folder, write ", shell_join({"./" + word})));
    }
    survey = examine_on(*machine_, setting_, machine_->upload(word));
    return {survey.path, real_path(word)};
  }

  ExitStatus run_checked() {
    crash_.command = setting_;
    if (machine_->is_remote() && is_regular_file(program_.front()))
      crash_.command.words.front() = place_with_symbols(program_.front());
    crash_.title = shell_join(program_);
    crash_.cupti = target_.path_on_target(crash_.cupti);
    crash_.may_run_again = !never_runs_again_;
    return run_until_crash(*machine_, crash_);
  }

  // Windows keeps a program's symbols in a file of their own.
  std::string place_with_symbols(const std::string& word) {
    ProgramSurvey survey;
    const Debuggee program = place(word, survey);
    const std::string symbols = word.substr(0, word.rfind('.')) + ".pdb";
    if (!program.here.empty() && machine_->about().platform.is_windows() &&
        is_regular_file(symbols)) {
      crash_.command.environment.emplace_back("_NT_ALTERNATE_SYMBOL_PATH",
                                              parent_path(machine_->upload(symbols)));
    }
    return program.there;
  }

  Debuggee place_and_check(const std::string& word) {
    ProgramSurvey survey;
    Debuggee program = place(word, survey);
    if (survey.is_script) {
      std::vector<std::string> words = {"python3", word};
      if (!program_.empty()) words.insert(words.end(), program_.begin() + 1, program_.end());
      throw Error(
          concat(word, " is a script, and a debugger needs the program that runs it"),
          concat("Name that first, as in: ", debug_command_line(target_.as_words(), words)));
    }
    if (survey.device_code == DeviceCode::kOptimised) {
      tell_user(concat(word,
                       " was built without -G, so its kernels have no variables and cannot be "
                       "stepped by line. Rebuild it with nvcc -g -G, or to find a fault as it "
                       "is, run: ",
                       crash_command()));
    }
    return program;
  }

  std::string crash_command() const { return crash_command_line(target_.as_words(), program_); }

  ExitStatus run_debugger() {
    const std::unique_ptr<Machine> here = local_machine();
    const DebugSurvey there = survey_of(*machine_, setting_);
    check_live_debugging(*machine_, there, target_.as_words(), program_);
    const bool looks_here = machine_->is_remote() && place_ != DebuggerPlace::kOnTarget;
    DebugSession session{
        .here = *here,
        .target = *machine_,
        .route = choose_route(*machine_, looks_here ? survey_of(*here) : DebugSurvey{}, there,
                              place_, crash_command()),
        .setting = setting_,
        .program = program_,
        .place = [this](const std::string& word) { return place_and_check(word); },
        .reads_init_files = !skips_init_files_};
    if (!program_.empty())
      std::copy(setting_.words.begin() + 1, setting_.words.end(), session.program.begin() + 1);
    if (wants_version_) {
      Machine& machine = session.route.server.empty() ? *machine_ : *here;
      return machine.start_in_foreground({.words = {session.route.debugger, "--version"}})
          ->wait_for_end();
    }
    if (machine_->is_remote()) tell_user(session.route.description);
    return for_ide_
               ? debug_for_an_ide(session, interpreter_.empty() ? "mi" : interpreter_, terminal_)
               : debug_at_the_prompt(session, commands_);
  }

  std::vector<std::string> program_;
  std::vector<std::string> commands_;
  TargetOptions target_;
  DebuggerPlace place_ = DebuggerPlace::kWhereItWorks;
  std::string interpreter_;
  std::string terminal_;
  bool for_ide_ = false;
  bool skips_init_files_ = false;
  bool wants_version_ = false;
  bool wants_crash_ = false;
  bool never_runs_again_ = false;
  CrashRun crash_;

  std::unique_ptr<Machine> machine_;
  Command setting_;
};

}  // namespace

SubcommandEntry debug_command() {
  return {"debug", "Debug kernels on any machine, or find the one that faults",
          "  warptrace debug --host box -- ./app\n"
          "  warptrace debug --host box --ex 'break step' --ex run --ex 'print n' -- ./app\n"
          "  warptrace debug --crash -- python train.py",
          std::make_unique<Debug>()};
}

}  // namespace warptrace
