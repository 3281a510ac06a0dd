#include "cli/debug/crash_run.h"

#include <algorithm>

#include "analysis/warnings.h"
#include "base/system.h"
#include "base/temporary_directory.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/file_arguments.h"
#include "debug/agent_calls.h"
#include "debug/crash/crash_report.h"
#include "export/live_file.h"
#include "local/spare_cupti.h"
#include "trace/fault_properties.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

RecordRequest request_for(Machine& machine, const CrashRun& run) {
  RecordRequest request{.command = run.command, .sample_interval = 0, .title = run.title};
  request.settings.cupti_path = run.cupti;
  request.command.environment.emplace_back(kCheckLaunchesVariable, "1");
  if (machine.about().platform.is_windows()) {
    std::vector<std::string>& words = request.command.words;
    words.insert(words.begin(), {machine.about().agent, "debug", "watch"});
  }
  upload_cupti_if_needed(machine, request);
  return request;
}

void run_again(Machine& machine, const CrashRun& run, Time first_run, const Trace& trace,
               Crash& crash) {
  if (!run.may_run_again) {
    crash.why_no_site = "that takes a second run, which --no-rerun forbids";
    return;
  }
  tell_user(
      "running the program once more, without its input and output, to find the line "
      "(--no-rerun turns this off)");
  try {
    Located located = locate_on(machine, run.command, 2 * first_run + 60 * kSecond);
    crash.why_no_site = located.failure;
    if (located.failure.empty()) add_site(crash, trace, std::move(located.site));
  } catch (const Error& error) {
    crash.why_no_site = concat("the second run failed: ", error.what());
  }
}

// Whether a fault would have shown.
bool was_checked(const Trace& trace) {
  return !trace.damage.cut && std::ranges::any_of(trace.processes, [](const Process& process) {
    return !process.property(property::kCuptiVersion).empty();
  });
}

void say_that_none_was_seen(const Trace& trace, const ExitStatus& status) {
  if (was_checked(trace)) {
    tell_user(concat("no GPU fault in ", count_of(trace.operations.size(), "operation")));
  } else if (trace.damage.cut) {
    tell_user("the recording is cut, so a GPU fault may not have shown");
  } else {
    tell_user("no launch was checked, so a GPU fault would not have shown");
  }
  for (const Warning& warning : find_warnings(trace)) tell_user(warning.message);
  if (std::ranges::count(std::array{"SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL"},
                         status.signal_name) > 0) {
    tell_user(concat("the host code died of ", status.signal_name,
                     ". For its stack, give --ex run --ex backtrace instead of --crash."));
  }
}

}  // namespace

ExitStatus run_until_crash(Machine& machine, const CrashRun& run) {
  const TemporaryDirectory folder;
  const std::string path = run.output.empty() ? folder.path() + "/run.wtr" : run.output;
  WtrWriter writer(open_recording(path, OutputKind::kRecording));
  RecordRequest request = request_for(machine, run);
  tell_user("waiting for each launch as it happens, so kernels run one at a time");
  const Time start = monotonic_time();
  const ExitStatus status = machine.record(std::move(request), writer, tell_user);
  const Time length = monotonic_time() - start;

  std::optional<Crash> crash;
  bool is_checked = false;
  try {
    writer.close();
    const Trace trace = Loader({users_memory_limit()}).trace({.paths = {path}});
    crash = find_crash(trace);
    is_checked = was_checked(trace);
    if (!crash) say_that_none_was_seen(trace, status);
    if (crash && crash->is_on_gpu && !status.by_ctrl_c)
      run_again(machine, run, length, trace, *crash);
  } catch (const Error& error) {
    tell_user(error.with_fix());
  }
  if (run.as_json) {
    write_output(Output::kStderr, crash_as_json(crash, is_checked, status.code));
  } else if (crash) {
    write_output(Output::kStderr, "\n" + crash_as_text(*crash, terminal_style(Output::kStderr)));
  }
  return status;
}

}  // namespace warptrace
