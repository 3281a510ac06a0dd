#include "analysis/report.h"

#include "base/terminal.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "report/json_report.h"
#include "report/text_report.h"

namespace warptrace {
namespace {

class ReportCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.flag("--json", json_, "Print every figure as JSON");
    options.time("--from", selection_.from, "Leave out what comes before this time");
    options.time("--to", selection_.to, "Leave out what comes after this time");
    options.text("--range", "NAME", selection_.range, "Only work launched in this NVTX range");
    options.flag("--no-findings", figures_only_, "Only the figures, in about half the time");
    options.number("--top", top_, 1, "Rows in each table (default 10)");
    options.arguments("FILE", files_,
                      "Traces of any known format, folders of them, or - for stdin");
  }

  int run() override {
    if (selection_.from >= selection_.to) throw Error("--from must come before --to");
    const Report report =
        load_report(files_, selection_, figures_only_ ? Depth::kFigures : Depth::kCauses);
    const std::string text =
        json_ ? json_report(report) : text_report(report, terminal_style(Output::kStdout), top_);
    if (!write_output(Output::kStdout, text))
      throw Error("cannot write the report to stdout", "Is the disk full?");
    return 0;
  }

 private:
  std::vector<std::string> files_;
  Selection selection_;
  std::uint32_t top_ = 10;
  bool json_ = false;
  bool figures_only_ = false;
};

}  // namespace

SubcommandEntry report_command() {
  return {"report", "Show what ran, where time was lost, and what a fix would save",
          "  warptrace report warptrace-1.wtr\n"
          "  warptrace report rank-*.pt.trace.json.gz\n"
          "  warptrace report steps.wtr --from 2s --to 2.5s --json",
          std::make_unique<ReportCommand>()};
}

}  // namespace warptrace
