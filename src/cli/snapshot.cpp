#include <optional>

#include "base/paths.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "cli/commands.h"
#include "cli/file_arguments.h"
#include "cli/placeholders.h"
#include "cli/target_options.h"
#include "export/live_file.h"
#include "export/output_file.h"
#include "report/text_report.h"
#include "trace/rank.h"

namespace warptrace {
namespace {

// What a shell expands to all the files of that pattern.
std::string as_glob(std::string pattern) {
  for (const std::string_view placeholder : {"%h", "%p", "%r"})
    pattern = replace_all(pattern, placeholder, "\n");
  std::string glob = pattern.starts_with('\n') ? "*" : "";
  for (const std::string_view part : split(pattern, '\n'))
    glob += shell_join({std::string(part)}) + "*";
  if (!pattern.ends_with('\n')) glob.pop_back();
  return glob;
}

class SnapshotCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    options.text("-o,--output", "FILE", output_,
                 "Default: a new warptrace-N.wtr; %h is the host, %p the pid and %r the rank");
    options.time("--duration", duration_, "Save the time to come, and not what the job has kept");
    options.flag("-q,--quiet", quiet_, "Do not print the report");
    target_.declare(options);
    options.optional_arguments("[PID]", words_, more_words_,
                               "The recorder or any process under it (default: your only job)");
  }

  int run() override {
    if (duration_ == 0) throw Error("--duration is 0, which would record nothing");
    if (output_ == "-") throw Error("a snapshot needs a file", "Name one with -o.");
    const std::uint32_t pid = chosen_pid();
    users_memory_limit();
    const std::string pattern =
        std::exchange(output_, expand_placeholders(output_, target_.first_host()));
    std::optional<OutputFile> out;
    if (!output_.empty()) out.emplace(output_, OutputKind::kRecording);
    const std::unique_ptr<Machine> machine = target_.connect();
    const std::uint64_t size = fetch(*machine, pid, out);
    if (launcher_world_size() > 1 && pattern != output_) {  // one rank alone would mislead
      if (launcher_rank() == 0)
        tell_user("saved; read all ranks together with: warptrace report " + as_glob(pattern));
      return 0;
    }
    const std::string saved = concat("saved ", format_bytes(size),
                                     "; read it with: warptrace report ", shell_join({output_}));
    if (!quiet_ && is_regular_file(output_))
      print_result(first_screen(load(), terminal_style(Output::kStdout)));
    tell_user(saved);
    return 0;
  }

 private:
  Report load() const {
    ProgressBar bar;
    return loader_with(bar).report({.paths = {output_}}, {});
  }

  std::uint32_t chosen_pid() {
    words_.insert(words_.end(), more_words_.begin(), more_words_.end());
    if (words_.empty()) return 0;
    const std::uint32_t pid =
        words_.size() == 1 ? parse_number<std::uint32_t>(words_[0]).value_or(0) : 0;
    if (pid != 0) return pid;
    throw Error(concat("'", shell_join(words_), "' is not a process id"),
                "To start a program, use warptrace record.");
  }

  // Returns its size. Without a name, the file gets one as its first bytes come.
  std::uint64_t fetch(Machine& machine, std::uint32_t pid, std::optional<OutputFile>& out) {
    const auto agent =
        machine.start(machine.agent_command(
                          {"snapshot", concat(pid), concat(duration_ == kForever ? 0 : duration_)}),
                      {});
    std::uint64_t size = 0;
    const bool is_unnamed = !out;
    try {
      while (const std::optional<std::string> bytes =
                 agent->read(OutputPipe::kStdout, 100 * kMillisecond)) {
        if (bytes->empty()) continue;
        if (!out) {
          output_ = open_recording("", OutputKind::kRecording).path();
          out.emplace(output_, OutputKind::kRecording);
        }
        out->write(*bytes);
        size += bytes->size();
      }
      const Captured end = capture(*agent, 60 * kSecond);
      if (!end.succeeded() || !out) throw failure_of(machine, end);
      out->commit();
    } catch (const Error&) {
      if (is_unnamed && !output_.empty()) remove_path(output_);
      throw;
    }
    return size;
  }

  // The first lines are told here, and the last is left to the caller.
  static Error failure_of(const Machine& machine, const Captured& end) {
    const std::string message =
        concat(machine.is_remote() ? concat("on ", machine.about().label, ": ") : "",
               end.errors.empty() ? "the snapshot did not arrive whole" : trim(end.errors));
    const std::vector<std::string_view> lines = split(message, '\n');
    for (const std::string_view line : std::span(lines).first(lines.size() - 1)) tell_user(line);
    return Error(std::string(lines.back()));
  }

  TargetOptions target_;
  std::vector<std::string> words_;
  std::vector<std::string> more_words_;
  std::string output_;
  Time duration_ = kForever;
  bool quiet_ = false;
};

}  // namespace

SubcommandEntry snapshot_command() {
  return {"snapshot", "Save and report what a running job does, while it goes on",
          "  warptrace snapshot\n"
          "  warptrace snapshot 4242 --duration 10s -o slow.wtr\n"
          "  warptrace snapshot --host box\n"
          "  srun --overlap --jobid 1234 warptrace snapshot -o stuck-%r.wtr",
          std::make_unique<SnapshotCommand>()};
}

}  // namespace warptrace
