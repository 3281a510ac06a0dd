#include "analysis/diff.h"

#include "analysis/gate.h"
#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/comparison.h"
#include "export/output_file.h"
#include "report/diff_report.h"
#include "view/html_report.h"

namespace warptrace {
namespace {

class DiffCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.flag("--json", json_, "Print every change as JSON");
    options.number("--top", top_, 1, "Rows in each list of the JSON (default all)");
    options.text("--html", "OUT", html_, "Write one file with the changes and both timelines");
    options.option(
        "--fail-above", "PERCENT",
        [this](const std::string& text) { limit_ = parse_percent(text); },
        "Exit with 1 if the step grew by more, such as 5%, or the later run failed");
    options.choice(
        "--gate", {kGateNames.begin(), kGateNames.end()},
        [this](std::size_t word) { gate_ = static_cast<Gate>(word); },
        "What --fail-above judges (default time)");
    files_.declare(options, "The trace before, then the one after", 2);
    files_.declare_steps(options);
  }

  int run() override {
    const std::array<FileArguments, 2> runs =
        split_comparison(files_, "warptrace diff BEFORE AFTER");
    if (gate_ && !limit_) throw Error("--gate needs a limit", "Add one, such as --fail-above 5%.");
    if (top_ != 0 && !json_)
      throw Error("--top is for --json", "Leave it out: the text is short anyway.");
    if (json_ && html_ == "-")
      throw Error("--json and --html - would both write to stdout", "Name a file for --html.");
    const std::array<TraceFiles, 2> files = {runs[0].find(), runs[1].find()};
    std::optional<OutputFile> page;
    if (!html_.empty()) {
      for (const TraceFiles& own : files) protect_inputs(own.paths, html_);
      page.emplace(html_, OutputKind::kHtml);
    }
    std::array<TimelineRun, 2> loaded = {load(runs[0], files[0]), load(runs[1], files[1])};
    const Report& before = loaded[0].analysed(Depth::kCauses);
    const Report& after = loaded[1].analysed(Depth::kCauses);
    require_work(compared(runs[0], before));
    if (limit_ && after.failure && after.devices.empty()) {
      if (page) tell_user("the later run has no GPU work, so there is no page to write");
      return refuse_failed(*after.failure);
    }
    const Diff diff =
        compare_runs(compared(runs[0], before), compared(runs[1], after), limit_.has_value());
    if (html_ != "-")
      print_result(json_ ? json_diff(diff, top_)
                         : text_diff(diff, terminal_style(Output::kStdout)));
    if (page) {
      for (TimelineRun& run : loaded) run.settle_on_typical_step(files_.selection);
      write_page(*page, html_,
                 html_comparison(loaded[0].shown(), before, loaded[1].shown(), after, diff,
                                 loaded[0].page_limits));
    }
    return limit_ ? judge(diff, before, after, *limit_) : 0;
  }

 private:
  int judge(const Diff& diff, const Report& before, const Report& after, double limit) const {
    if (after.failure) return refuse_failed(*after.failure);
    const Gate gate = gate_.value_or(Gate::kTime);
    if (!diff.steps && !(before.complete && after.complete)) {
      throw Error(concat(files_.names[before.complete ? 1 : 0],
                         " is not whole, and the runs have no steps to go by"),
                  "The missing part would count as saved time. Record it again.");
    }
    const std::optional<GatedFigure> figure = gated_figure(gate, diff, before, after);
    if (!figure)
      throw Error("one of the traces has no allocations, so its peak memory is unknown",
                  "warptrace record records them.");
    if (100 * (figure->after - figure->before) <= limit * figure->before) return 0;
    tell_user(concat(figure->what, " grew by more than --fail-above allows"));
    return kExitCheckFailed;
  }

  static int refuse_failed(const RunFailure& failure) {
    tell_user(concat("the later run failed (", failure.id, ")"));
    return kExitCheckFailed;
  }

  static double parse_percent(std::string_view text) {
    const auto percent =
        text.ends_with('%') ? parse_number<double>(text.substr(0, text.size() - 1)) : std::nullopt;
    if (percent && *percent >= 0) return *percent;
    throw Error(concat("'", text, "' is not a percentage"), "Write it with its sign, such as 5%.");
  }

  // Without a page to write, it is only the report.
  TimelineRun load(const FileArguments& run, const TraceFiles& files) const {
    if (!html_.empty()) return load_compared_timeline(run, files);
    ProgressBar bar;
    return {
        {.report = naming_run(run, [&] { return loader_with(bar).report(files, run.selection); })}};
  }

  std::string html_;
  FileArguments files_;
  std::optional<double> limit_;
  std::optional<Gate> gate_;
  std::uint32_t top_ = 0;  // if it is not given
  bool json_ = false;
};

}  // namespace

SubcommandEntry diff_command() {
  return {"diff", "Show what changed between two runs",
          "  warptrace diff before.wtr after.wtr\n"
          "  warptrace diff before.wtr after.wtr --html changes.html\n"
          "  warptrace diff main.wtr branch.wtr --fail-above 5%\n"
          "  warptrace diff main.wtr branch.wtr --fail-above 0% --gate launches",
          std::make_unique<DiffCommand>()};
}

}  // namespace warptrace
