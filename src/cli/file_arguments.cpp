#include "cli/file_arguments.h"

#include <utility>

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
  for (const TraceFiles::Skipped& skipped : files.skipped) tell_user(skipped.describe());
  return files;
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

void write_page(OutputFile& out, const std::string& name, const std::string& page) {
  out.write(page);
  out.commit();
  if (name != "-") tell_user(concat("wrote ", name, " (", format_bytes(page.size()), ")"));
}

}  // namespace warptrace
