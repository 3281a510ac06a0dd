#include "cli/recording_file.h"

#include <algorithm>

#include "analysis/report.h"
#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "cli/diagnosis.h"
#include "cli/file_arguments.h"
#include "cli/options.h"
#include "export/live_file.h"
#include "local/spare_cupti.h"
#include "report/text_report.h"

namespace warptrace {
namespace {

Report report_on(const std::string& path) {
  return Loader(load_settings()).report({.paths = {path}}, {});
}

void show_first_screen(const std::string& path, const std::vector<std::string>& announced) {
  Report report = report_on(path);
  std::erase_if(report.warnings, [&](const Warning& warning) {
    return std::ranges::find(announced, warning.message) != announced.end();
  });
  write_output(Output::kStderr,
               concat("\n", first_screen(report, terminal_style(Output::kStderr)), "\n"));
}

void say_too_large(const std::string& path) {
  tell_user(concat("saved ", path,
                   ", which is too large to report on with the memory that is free here. Read a "
                   "part of it with: warptrace report --from TIME --to TIME ",
                   shell_join({path})));
}

// Frameworks also fall back to the CPU in silence, so the status alone does not tell.
bool cuda_may_have_failed(const std::string& path, const ExitStatus& status) {
  constexpr std::uint64_t kLargestWithoutWork = 1 << 20;
  File file(path, File::Mode::kRead);
  if (!status.signal_name.empty() || file.size() > kLargestWithoutWork) return false;
  const Report report = report_on(path);
  const bool never_started = std::ranges::any_of(report.warnings, [](const Warning& warning) {
    return warning.id == "no-cuda" || warning.id == "no-driver";
  });
  return never_started || (status.code != 0 && report.kernels.empty());
}

}  // namespace

RecordingResult record_to_file(Machine& machine, RecordRequest request, const std::string& output,
                               bool show_report) {
  const bool existed = !output.empty() && path_exists(output);
  const Command program = request.command;
  std::string path;
  std::string identity;
  bool is_regular = false;
  std::optional<WtrWriter> writer;
  std::vector<std::string> announced;
  ExitStatus status;
  try {
    File file = open_recording(output, OutputKind::kRecording);
    path = file.path();
    identity = file.identity();
    is_regular = file.is_regular();
    upload_cupti_if_needed(machine, request);
    status = machine.record(std::move(request), writer.emplace(std::move(file)),
                            [&](std::string_view message) {
                              announced.emplace_back(message);
                              tell_user(message);
                            });
  } catch (const Error& error) {
    if (!existed && !path.empty()) remove_path(path);
    tell_user(error.with_fix());
    return {{.code = kExitNotStarted}};
  }

  // From here on, whatever goes wrong, the status is the program's.
  bool is_saved = false;
  try {
    writer->close();
    if (!is_regular || writer->size() == 0) return {status, !writer->has_failed()};
    check_still_in_place(path, identity);
    is_saved = !writer->has_failed();
    if (show_report && !writer->has_failed()) show_first_screen(path, announced);
    if (cuda_may_have_failed(path, status)) print_diagnosis(probe_on(machine), program);
    tell_user(concat("saved ", format_bytes(writer->size()), "; read it with: warptrace report ",
                     shell_join({path})));
  } catch (const OverMemoryLimit&) {
    say_too_large(path);
  } catch (const std::bad_alloc&) {
    say_too_large(path);
  } catch (const Error& error) {
    tell_user(error.with_fix());
  }
  return {status, is_saved};
}

}  // namespace warptrace
