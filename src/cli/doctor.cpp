#include "setup/doctor.h"

#include "base/file.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/debug/debug_check.h"
#include "cli/doctor/assessment_text.h"
#include "cli/doctor/facts_source.h"
#include "cli/target_options.h"
#include "export/output_file.h"
#include "setup/record_check.h"
#include "setup/typed_names.h"

namespace warptrace {
namespace {

class Doctor : public Subcommand {
 public:
  void declare(Options& options) override {
    options.flag("--json", json_, "Print the result as JSON");
    options.flag("-v,--verbose", verbose_,
                 "Also list what was found, and what each framework loads");
    pass_to_probe(options, "--python", "PATH",
                  "An interpreter or environment other than the active one");
    pass_to_probe(options, "--root", "DIR", "Examine an unpacked image or a mounted Windows drive");
    pass_to_probe(options, "--env", "NAME=VALUE", "Judge as if this variable were set");
    options.option(
        "--gpu", "NAME", [this](const std::string& name) { take_gpu(name); },
        "Judge as if this were the GPU");
    options.option(
        "--driver", "V",
        [this](const std::string& text) { stand_ins_.driver = setup::parse_typed_driver(text); },
        "Judge as if this were the driver");
    options.time("--timeout", timeout_, "How long the driver may take to start (default 20s)");
    options.text("--save", "FILE", save_,
                 "Write the facts, without names and UUIDs, for a bug report");
    options.text("--load", "FILE", load_, "Judge saved facts instead of this machine");
    target_.declare(options);
  }

  int run() override {
    target_.check();
    if (!load_.empty() && target_.is_remote())
      throw Error("--load examines no machine, so it takes no --host or --wsl");
    if (save_ == "-") throw Error("stdout has the verdict", "Name a file for --save.");
    if (!load_.empty() && !save_.empty()) throw Error("--save and --load do not go together");
    if (!load_.empty() && !probe_arguments_.empty())
      throw Error(concat(probe_arguments_.front(), " does not go with --load"),
                  "The saved facts are judged as they are.");
    if (timeout_ > 0) {
      probe_arguments_.emplace_back("--trial");
      probe_arguments_.push_back(concat(std::min<Time>((timeout_ + kSecond - 1) / kSecond, 500)));
    }
    const std::unique_ptr<Machine> target = load_.empty() ? target_.connect() : nullptr;
    const facts::Machine machine =
        target ? facts::from_json(probe_on(*target)(probe_arguments_)) : load();
    if (!save_.empty()) save(machine);
    setup::Assessment assessment = setup::diagnose(machine, stand_ins_);
    if (target_.is_remote())
      assessment.areas.push_back(examine_debugging(*target, target_.as_words()));
    assessment.areas.push_back(examine_recording(machine, stand_ins_, assessment));
    return show_assessment(assessment, json_, verbose_);
  }

 private:
  void pass_to_probe(Options& options, const std::string& name, const std::string& value_name,
                     const std::string& help) {
    const auto take = [this, name, value_name](const std::string& value) {
      if (value.empty() || (contains(value_name, "=") && !contains(value, "=")))
        throw Error(concat("'", value, "' is no ", value_name));
      probe_arguments_.insert(probe_arguments_.end(), {name, value});
    };
    options.option(name, value_name, take, help);
  }

  void take_gpu(const std::string& name) {
    const std::vector<setup::GpuModel> models = setup::require_gpu(name);
    std::vector<std::string> choices;
    for (const setup::GpuModel& model : models)
      choices.push_back(concat(model.capability.text(), " for a ", model.name));
    if (models.size() > 1) {
      throw Error(concat("cards called '", name, "' have different chips"),
                  concat("Give the compute capability: ", join(choices, ", "), "."));
    }
    stand_ins_.gpus.push_back(models.front());
  }

  facts::Machine load() const {
    constexpr std::size_t kLargest = std::size_t{16} << 20;
    File file = load_ == "-" ? File::standard_input() : File(load_, File::Mode::kRead);
    std::string text(kLargest, '\0');
    text.resize(file.read(text));
    try {
      return facts::from_json(text);
    } catch (const Error& error) {
      throw Error(
          concat("cannot load ", load_, ": ", error.what()),
          error.fix().empty() ? "Write it with warptrace doctor --save FILE." : error.fix());
    }
  }

  void save(const facts::Machine& machine) const {
    OutputFile file(save_, OutputKind::kFacts);
    file.write(facts::to_json(facts::anonymous(machine)) + "\n");
    file.commit();
    tell_user(concat("saved the facts in ", save_));
  }

  std::vector<std::string> probe_arguments_;
  TargetOptions target_;
  setup::StandIns stand_ins_;
  Time timeout_ = 0;
  std::string save_;
  std::string load_;
  bool json_ = false;
  bool verbose_ = false;
};

}  // namespace

SubcommandEntry doctor_command() {
  return {"doctor", "Say why CUDA does not work here, and how to fix it",
          "  warptrace doctor\n"
          "  warptrace doctor --host box --python .venv --save facts.json\n"
          "  warptrace doctor --root image/ --gpu \"RTX 4090\" --driver 550.54.14",
          std::make_unique<Doctor>()};
}

}  // namespace warptrace
