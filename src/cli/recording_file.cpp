#include "cli/recording_file.h"

#include <algorithm>

#include "analysis/report.h"
#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "cli/closing_screen.h"
#include "cli/diagnosis.h"
#include "cli/file_arguments.h"
#include "cli/options.h"
#include "cli/stall_files.h"
#include "export/live_file.h"
#include "local/spare_cupti.h"

namespace warptrace {
namespace {

// Frameworks also fall back to the CPU in silence, so the status alone does not tell.
bool cuda_may_have_failed(const std::string& path, const ExitStatus& status) {
  constexpr std::uint64_t kLargestWithoutWork = 1 << 20;
  File file(path, File::Mode::kRead);
  if (!status.signal_name.empty() || file.size() > kLargestWithoutWork) return false;
  const Report report =
      Loader({users_memory_limit()}).report({.paths = {path}}, {}, Depth::kFigures);
  const bool never_started = std::ranges::any_of(report.warnings, [](const Warning& warning) {
    return warning.id == "no-cuda" || warning.id == "no-driver";
  });
  return never_started || (status.code != 0 && report.kernels.empty());
}

void tell_where_it_is(const RecordingFile& file, const StallFiles& stalls) {
  for (const auto& [number, path] : stalls.paths()) tell_user(concat("a stall is in ", path));
  tell_user(concat("saved ", format_bytes(file.size()), "; read it with: warptrace report ",
                   shell_join({file.path()})));
}

// Under --standby alone, the snapshots are all that is wanted.
ExitStatus stand_by(Machine& machine, RecordRequest request) try {
  struct Nowhere : ChunkSink {
    void write(std::string_view /*chunk*/) override {}
  } nowhere;
  upload_cupti_if_needed(machine, request);
  return machine.record(std::move(request), nowhere, tell_user);
} catch (const Error& error) {
  tell_user(error.with_fix());
  return {.code = kExitNotStarted};
}

}  // namespace

RecordingResult record_to_file(Machine& machine, RecordRequest request, const std::string& output,
                               bool show_report) {
  users_memory_limit();  // a wrong value must not show only after a long run
  const bool standby = request.settings.standby;
  if (standby && output.empty() && request.keep == kForever)
    return {stand_by(machine, std::move(request))};
  const bool existed = !output.empty() && path_exists(output);
  const Command program = request.command;
  std::optional<RecordingFile> file;
  std::optional<StallFiles> stalls;
  std::vector<std::string> announced;
  ExitStatus status;
  try {
    file.emplace(open_recording(output, OutputKind::kRecording), request.keep);
    if (request.keep != kForever && !file->is_regular())
      throw Error(concat("--keep rewrites its file, which ", output, " does not allow"),
                  "Name an ordinary file with -o.");
    request.file = file->is_regular() ? &*file : nullptr;
    request.save_unasked = std::bind_front(&StallFiles::save, &stalls.emplace(*file));
    upload_cupti_if_needed(machine, request);
    status = machine.record(std::move(request), *file, [&](std::string_view message) {
      announced.emplace_back(message);
      tell_user(message);
    });
  } catch (const Error& error) {
    if (!existed && file) remove_path(file->path());
    tell_user(error.with_fix());
    return {{.code = kExitNotStarted}};
  }

  // From here on, whatever goes wrong, the status is the program's.
  bool is_saved = false;
  try {
    if (file->is_regular() && file->size() > 0)
      check_still_in_place(file->path(), file->identity());
    file->close();
    if (!file->is_regular() || file->size() == 0) return {status, !file->has_failed()};
    is_saved = !file->has_failed();
    if (standby && file->last_work() == -kForever) {
      if (output.empty()) remove_path(file->path());
      return {status, is_saved};
    }
    if (show_report && is_saved && !show_closing_screen(*file, announced))
      tell_user("there is no report here, but the recording is whole");
    if (cuda_may_have_failed(file->path(), status)) print_diagnosis(probe_on(machine), program);
    tell_where_it_is(*file, *stalls);
  } catch (const OverMemoryLimit&) {
    tell_where_it_is(*file, *stalls);
  } catch (const Error& error) {
    tell_user(error.with_fix());
  } catch (const std::exception& error) {
    tell_user(error.what());
  }
  return {status, is_saved};
}

}  // namespace warptrace
