#include "cli/closing_screen.h"

#include <algorithm>

#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/file_arguments.h"
#include "process/caught_signals.h"
#include "process/subprocess.h"
#include "report/text_report.h"

namespace warptrace {
namespace {

// Of rows. The report on as many takes about a second.
constexpr std::uint64_t kQuickBytes = 128 << 20;

Report report_on_end(const std::string& path, std::uint64_t offset) {
  const MemoryLimit limit = users_memory_limit();
  if (offset == 0) return Loader({limit}).report({.paths = {path}}, {});
  PieceReader reader(path, limit, offset);
  const Time from =
      std::max(reader.recording().extent().start, reader.recording().start_of_last(kQuickBytes));
  Report report = reader.report({.from = from}, Depth::kCauses, {});
  report.snapshot.reset();  // it only seems to start at the offset
  return report;
}

}  // namespace

int run_closing_screen(const std::vector<std::string>& arguments) {
  const auto offset = parse_number<std::uint64_t>(arguments.size() < 3 ? "" : arguments[2]);
  if (!offset) throw Error("this is for warptrace record's own use");
  Report report = report_on_end(arguments[1], *offset);
  std::erase_if(report.warnings, [&](const Warning& warning) {
    return std::find(arguments.begin() + 3, arguments.end(), warning.message) != arguments.end();
  });
  write_output(Output::kStderr,
               concat("\n", first_screen(report, terminal_style(Output::kStderr)), "\n"));
  if (*offset != 0)
    tell_user("this screen is about the end of the run only, so that it comes at once");
  return 0;
}

bool show_closing_screen(const RecordingFile& file, const std::vector<std::string>& announced) {
  constexpr std::size_t kMaxAnnounced = 16;  // they must fit on a command line
  Command command{.words = {executable_path(), std::string(kClosingScreenJob), file.path(),
                            concat(file.offset_of_last(kQuickBytes))}};
  command.words.insert(
      command.words.end(), announced.begin(),
      announced.begin() + static_cast<std::ptrdiff_t>(std::min(announced.size(), kMaxAnnounced)));
  CaughtSignals signals;
  Subprocess reporter(command, {.output = Streams::Kind::kNull, .error = Streams::Kind::kOurs},
                      Subprocess::Job::kShielded);
  for (;;) {
    if (const std::optional<ExitStatus> status = reporter.wait(10 * kMillisecond))
      return status->code == 0;
    signals.give_up_if_asked();
  }
}

}  // namespace warptrace
