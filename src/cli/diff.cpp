#include "analysis/diff.h"

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/file_arguments.h"
#include "report/diff_report.h"

namespace warptrace {
namespace {

class DiffCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.flag("--json", json_, "Print every change as JSON");
    options.option(
        "--fail-above", "PERCENT",
        [this](const std::string& text) { limit_ = parse_percent(text); },
        "Exit with 1 if the span grew by more, such as 5%");
    files_.declare(options, "The trace before, then the one after", 2);
  }

  int run() override {
    if (files_.names.size() != 2)
      throw Error("diff needs two traces", "Write: warptrace diff BEFORE AFTER");
    const Report before = load(files_.names[0]);
    const Report after = load(files_.names[1]);
    const Diff diff = compare(before, after);
    if (!diff.compares_work && (diff.readings.empty() || limit_)) {
      throw Error(
          concat(files_.names[before.devices.empty() ? 0 : 1], " has no GPU work to compare"),
          limit_ ? "--fail-above judges the span of the work."
                 : "Nor do both have the same readings.");
    }
    print_result(json_ ? json_diff(diff) : text_diff(diff, terminal_style(Output::kStdout)));
    const auto growth = static_cast<double>(diff.span_after - diff.span_before);
    if (!limit_ || 100 * growth <= *limit_ * static_cast<double>(diff.span_before)) return 0;
    tell_user("the span grew by more than --fail-above allows");
    return kExitCheckFailed;
  }

 private:
  static double parse_percent(std::string_view text) {
    const auto percent =
        text.ends_with('%') ? parse_number<double>(text.substr(0, text.size() - 1)) : std::nullopt;
    if (percent && *percent >= 0) return *percent;
    throw Error(concat("'", text, "' is not a percentage"), "Write it with its sign, such as 5%.");
  }

  Report load(const std::string& file) const try {
    const TraceFiles files = FileArguments{{file}, files_.fields, files_.selection}.find();
    ProgressBar bar;
    Report report = loader_with(bar).report(files, files_.selection);
    if (!report.devices.empty() || is_about_samples(report)) return report;
    if (files_.selection.is_everything())
      throw Error(concat(file, " has no GPU work to compare"), "warptrace report says why.");
    throw Error(concat(file, " has no GPU work to compare ", describe_selection(files_.selection)),
                "warptrace report shows when its work ran.");
  } catch (const UnknownRange& error) {
    throw Error(concat(file, ": ", error.what()), error.fix());
  }

  FileArguments files_;
  std::optional<double> limit_;
  bool json_ = false;
};

}  // namespace

SubcommandEntry diff_command() {
  return {"diff", "Show what changed between two runs",
          "  warptrace diff before.wtr after.wtr\n"
          "  warptrace diff main.wtr branch.wtr --range step --fail-above 5%",
          std::make_unique<DiffCommand>()};
}

}  // namespace warptrace
