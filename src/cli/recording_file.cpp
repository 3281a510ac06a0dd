#include "cli/recording_file.h"

#include <algorithm>

#include "analysis/report.h"
#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "cli/diagnosis.h"
#include "cli/options.h"
#include "cli/target/spare_cupti.h"
#include "report/text_report.h"
#include "trace/wtr_reader.h"

namespace warptrace {
namespace {

// warptrace-1.wtr, warptrace-2.wtr and so on, so that the newest has the highest number.
File create_numbered_file() {
  constexpr std::string_view kPrefix = "warptrace-";
  constexpr std::string_view kSuffix = ".wtr";
  std::uint64_t number = 0;
  for (const std::string& name : list_directory(".")) {
    if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) continue;
    const std::string digits =
        name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size());
    number = std::max<std::uint64_t>(number, parse_number<std::uint32_t>(digits).value_or(0));
  }
  for (;;) {
    try {
      return {concat(kPrefix, ++number, kSuffix), File::Mode::kCreateNew};
    } catch (const FileError& error) {
      if (error.code() == std::errc::file_exists) continue;
      throw Error(error.what(), "Name a file in a writable folder with -o.");
    }
  }
}

}  // namespace

File open_recording(const std::string& output, OutputKind kind) {
  if (output == "-") throw Error("stdout belongs to the program", "Name a file with -o.");
  check_replaceable(output, kind);
  File file = output.empty() ? create_numbered_file() : File(output, File::Mode::kWrite);
  if (output != "/dev/null" && !file.identity().empty() &&
      file.identity() == output_identity(Output::kStdout)) {
    throw Error(concat(output, " is the program's stdout"), "Name another file with -o.");
  }
  if (file.is_regular() && !file.try_lock())
    throw Error(concat("another warptrace is recording to ", file.path()), "Choose another name.");
  return file;
}

void check_still_in_place(const std::string& path, const std::string& identity) {
  const bool is_there = path_exists(path);
  if (is_there && (!is_regular_file(path) || File(path, File::Mode::kRead).identity() == identity))
    return;
  throw Error(concat(path, " was ", is_there ? "replaced" : "removed", " during the run"),
              "Save it where nothing else writes or clears up.");
}

namespace {

void show_first_screen(const std::string& path, const std::vector<std::string>& announced) {
  File file(path, File::Mode::kRead);
  Trace trace = read_wtr(file);
  Report report = make_report(trace, {});
  std::erase_if(report.warnings, [&](const Warning& warning) {
    return std::ranges::find(announced, warning.message) != announced.end();
  });
  write_output(Output::kStderr,
               concat("\n", first_screen(report, terminal_style(Output::kStderr)), "\n"));
}

// Frameworks also fall back to the CPU in silence, so the status alone does not tell.
bool cuda_may_have_failed(const std::string& path, const ExitStatus& status) {
  constexpr std::uint64_t kLargestWithoutWork = 1 << 20;
  File file(path, File::Mode::kRead);
  if (!status.signal_name.empty() || file.size() > kLargestWithoutWork) return false;
  Trace trace = read_wtr(file);
  const Report report = make_report(trace, {});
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
    lend_cupti_if_needed(machine, request);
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
  } catch (const Error& error) {
    tell_user(error.with_fix());
  } catch (const std::bad_alloc&) {
    tell_user(concat("saved ", path,
                     ", which is too large to report on with the memory that is free here"));
  }
  return {status, is_saved};
}

}  // namespace warptrace
