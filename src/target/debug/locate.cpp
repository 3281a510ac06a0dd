#include "target/debug/locate.h"

#include "base/file.h"
#include "base/temporary_directory.h"
#include "base/terminal.h"
#include "base/text.h"
#include "process/caught_signals.h"
#include "process/subprocess.h"
#include "symbols/fault_messages.h"
#include "symbols/gpu_core_dump.h"
#include "target/debug/tools.h"

namespace warptrace {
namespace {

constexpr int kSanitizerSlowdown = 20;

Captured run_again(const Command& command, Time limit, CaughtSignals& signals) {
  Subprocess program(command);
  return capture(program, limit, [&] { signals.give_up_if_asked(); });
}

std::optional<FaultSite> by_core_dump(const std::vector<std::string>& program, Time limit,
                                      CaughtSignals& signals) {
  const TemporaryDirectory folder;
  // The GPU's memory would be many gigabytes, and the place needs none of it.
  const Captured run = run_again(
      {.words = program,
       .environment = {{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1"},
                       {"CUDA_COREDUMP_FILE", folder.path() + "/dump-%p"},
                       {"CUDA_COREDUMP_GENERATION_FLAGS",
                        "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,"
                        "skip_local_memory,skip_constbank_memory,skip_abort"},
                       {"CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION", "0"}}},
      limit, signals);
  std::optional<FaultSite> site;
  for (const std::string& path : find_paths(folder.path(), "dump-*")) {
    try {
      if (!site) site = read_gpu_core_dump(path);
    } catch (const Error& error) {
      tell_user(concat("the GPU core dump cannot be read: ", error.what()));
    }
  }
  std::optional<FaultSite> assertion = read_failed_assert(run.errors);
  if (assertion && site) assertion->kernel = site->kernel;
  return assertion ? assertion : site;
}

std::optional<FaultSite> by_sanitizer(const std::string& sanitizer,
                                      const std::vector<std::string>& program, Time limit,
                                      CaughtSignals& signals) {
  const TemporaryDirectory folder;
  const std::string log = folder.path() + "/log";
  Command command{.words = {sanitizer, "--print-limit", "1", "--report-api-errors", "no",
                            "--show-backtrace", "device", "--strip-paths", "no",
                            "--target-processes", "all", "--log-file",
                            replace_all(log, "%", "%%")}};
  command.words.insert(command.words.end(), program.begin(), program.end());
  run_again(command, limit, signals);
  return path_exists(log) ? read_sanitizer_log(read_file(log)) : std::nullopt;
}

}  // namespace

Located locate_fault(const std::vector<std::string>& program, Time limit) {
  CaughtSignals signals;
  if (const std::optional<FaultSite> site = by_core_dump(program, limit, signals))
    return {.site = *site};
  const std::vector<std::string> sanitizers = find_cuda_tool("compute-sanitizer");
  if (sanitizers.empty()) {
    return {.failure =
                "it did not fault again or the driver wrote no core dump, and there is no "
                "compute-sanitizer"};
  }
  tell_user("that run left no GPU core dump, so one more follows, under compute-sanitizer");
  if (const auto site =
          by_sanitizer(sanitizers.front(), program, kSanitizerSlowdown * limit, signals))
    return {.site = *site};
  return {.failure = "neither a core dump nor compute-sanitizer showed the fault again"};
}

}  // namespace warptrace
