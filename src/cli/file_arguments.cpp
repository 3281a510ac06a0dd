#include "cli/file_arguments.h"

#include <utility>

#include "base/paths.h"
#include "base/system.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"

namespace warptrace {

void FileArguments::declare(Options& options, const std::string& help, int most) {
  options.time("--from", selection.from, "Leave out what comes before this time");
  options.time("--to", selection.to, "Leave out what comes after this time");
  options.text("--range", "NAME", selection.range,
               "Only work launched in this NVTX range; * matches any text");
  options.text("--fields", "LIST", fields, "The columns of an nvidia-smi CSV that has no header");
  options.arguments("FILE", names, help, most);
}

void FileArguments::declare_steps(Options& options) {
  options.text("--step", "NAME", selection.step,
               "The range that marks each step, if not the one found");
  options.flag("--no-steps", selection.ignores_steps, "Judge the whole run, start-up included");
}

TraceFiles FileArguments::find() const {
  if (selection.ignores_steps && !selection.step.empty())
    throw Error("--step and --no-steps contradict each other", "Give one of them.");
  if (selection.from >= selection.to) throw Error("--from must come before --to");
  TraceFiles files = find_trace_files(names, fields);
  for (const auto& [folder, count, example] : files.skipped) {
    tell_user(concat("skipped ", count_of(count, "file"), " in ", folder,
                     " that held no trace of the run, such as ", example));
  }
  return files;
}

std::string FileArguments::title() const {
  std::string_view first = names.front();
  while (first.size() > 1 && first.ends_with('/')) first.remove_suffix(1);
  return concat(first == "-" ? "standard input" : file_name(std::string(first)),
                names.size() == 1 ? "" : concat(" and ", names.size() - 1, " more"));
}

MemoryLimit users_memory_limit(double times_events) {
  MemoryLimit limit{
      .times_events = times_events,
      .advice =
          "A single .wtr file of any size is read in pieces, and warptrace export makes one of any "
          "traces. Or set WARPTRACE_MEMORY_MIB to a higher limit."};
  const std::string text = environment("WARPTRACE_MEMORY_MIB");
  if (text.empty()) return limit;
  const auto mebibytes = parse_number<std::uint32_t>(trim(text));
  if (!mebibytes)
    throw Error(concat("WARPTRACE_MEMORY_MIB is '", text, "', which is no number of MiB"),
                "Write it as a whole number, such as 2048.");
  limit.bytes = std::uint64_t{*mebibytes} << 20;
  return limit;
}

Loader loader_with(ProgressBar& bar, double share, double times_events) {
  LoadSettings settings{users_memory_limit(times_events)};
  settings.start_step = [&bar, share](std::string label, double from, double to) {
    return bar.step(std::move(label), share * from, share * to);
  };
  return Loader(std::move(settings));
}

void protect_inputs(const std::vector<std::string>& files, const std::string& output) {
  for (const std::string& path : files) {
    const std::string input = path == "-" ? "/dev/stdin" : path;
    if (is_regular_file(input) && is_same_file(input, output == "-" ? "/dev/stdout" : output))
      throw Error(concat("the output ", output, " is also an input"), "Choose another name.");
  }
}

}  // namespace warptrace
