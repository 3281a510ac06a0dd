#include "analysis/report.h"

#include "base/terminal.h"
#include "cli/commands.h"
#include "cli/file_arguments.h"
#include "export/output_file.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "view/html_report.h"
#include "view/timeline_run.h"

namespace warptrace {
namespace {

class ReportCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.flag("--json", json_, "Print every figure as JSON");
    options.text("--html", "OUT", html_, "Write one file with the report and the timeline");
    options.flag("--no-findings", figures_only_, "Only the figures, in about half the time");
    options.number("--top", top_, 1, "Rows in each table (default 10, and all in JSON)");
    files_.declare(options);
    files_.declare_steps(options);
  }

  int run() override {
    const Depth depth = figures_only_ ? Depth::kFigures : Depth::kCauses;
    if (json_ && html_ == "-")
      throw Error("--json and --html - would both write to stdout", "Name a file for --html.");
    const Report report = html_.empty() ? load(depth) : write_html(depth);
    if (!html_.empty() && !json_) return 0;
    if (json_) {
      JsonWriter json(print_result);
      write_report(json, report, top_);
    } else {
      print_result(
          text_report(report, terminal_style(Output::kStdout), top_ == 0 ? kUsualRows : top_));
    }
    return 0;
  }

 private:
  Report load(Depth depth) const {
    const TraceFiles files = files_.find();
    ProgressBar bar;
    return loader_with(bar).report(files, files_.selection, depth);
  }

  Report write_html(Depth depth) const {
    const TraceFiles files = files_.find();
    protect_inputs(files.paths, html_);
    OutputFile out(html_, OutputKind::kHtml);
    std::optional<ProgressBar> bar(std::in_place);
    TimelineRun run = load_timeline(loader_with(*bar, 0.4, MemoryLimit::kForTimeline), files,
                                    files_.selection, depth);
    bar->step("analysing", 0.4, 0.4);
    Report& report = run.analysed(depth);
    run.settle_on_typical_step(files_.selection);
    bar->step("drawing", 0.7, 0.7);
    const std::string page = html_report(run.shown(), report, run.page_limits);
    bar.reset();
    write_page(out, html_, page);
    return std::move(report);
  }

  std::string html_;
  FileArguments files_;
  std::uint32_t top_ = 0;  // if it is not given
  bool json_ = false;
  bool figures_only_ = false;
};

}  // namespace

SubcommandEntry report_command() {
  return {"report", "Show what ran, where time was lost, and what a fix would save",
          "  warptrace report warptrace-1.wtr\n"
          "  warptrace report rank-*.pt.trace.json.gz\n"
          "  warptrace report steps.wtr --from 2s --to 2.5s --json\n"
          "  warptrace report steps.wtr --html steps.html",
          std::make_unique<ReportCommand>()};
}

}  // namespace warptrace
