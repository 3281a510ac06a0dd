#include "target/debug/debug_command.h"

#include "base/file.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "process/standard_streams.h"
#include "symbols/crash_watch.h"
#include "target/debug/locate.h"
#include "target/debug/survey.h"
#include "trace/batch_builder.h"
#include "trace/chunk.h"
#include "trace/fault_properties.h"
#include "trace/spool.h"

namespace warptrace {
namespace {

constexpr int kNotStarted = 125;

// As one more source in the recorder's spool.
[[maybe_unused]] void record_crash(const HostCrash& crash) {
  const SourceId source = new_source_id();
  BatchBuilder builder(source);
  const std::string folder = environment(kSpoolVariable);
  const TraceClock clock =
      CaptureSettings::parse(read_file(concat(folder, "/", kSettingsFile))).clock;
  builder.rows().identities.push_back(
      {.wall_origin = clock.wall_origin, .pid = crash.pid, .host = builder.string(host_name())});
  builder.add_property(property::kCrashCode, concat(crash.code));
  builder.add_property(property::kCrashStack, stack_to_text(crash.stack));
  Batch batch;
  builder.take(batch);
  batch.last = true;
  File(concat(folder, "/", process_id(), "-", source, "-0", kChunksSuffix), File::Mode::kAppend)
      .write(ChunkEncoder().encode(batch));
}

}  // namespace

int run_debug_command(const std::vector<std::string>& arguments) try {
  const auto answer = [](auto value) {
    return write_bytes(OutputPipe::kStdout, encode(std::move(value))) ? 0 : 1;
  };
  if (arguments.size() == 1 && arguments[0] == "survey") return answer(survey_debugging());
  if (arguments.size() == 2 && arguments[0] == "examine")
    return answer(examine_program(arguments[1]));
  if (arguments.size() > 2 && arguments[0] == "locate") {
    return answer(locate_fault({arguments.begin() + 2, arguments.end()},
                               parse_number<Time>(arguments[1]).value_or(0)));
  }
  if constexpr (kWindows) {
    if (arguments.size() > 1 && arguments[0] == "watch")
      return run_watching_for_crashes({{arguments.begin() + 1, arguments.end()}}, record_crash);
  }
  throw Error("this is a helper program", "Run warptrace debug instead.");
} catch (const Error& error) {
  tell_user(error.with_fix());
  return kNotStarted;
}

}  // namespace warptrace
