#include "formats/nsys/nsys_report.h"

#include <algorithm>

#include "base/interruption.h"
#include "base/system.h"
#include "base/text.h"
#include "formats/nsys/nsys_importer.h"
#include "process/subprocess.h"

namespace warptrace {
namespace {

std::string find_nsys() {
  for (const std::string& folder : environment_paths("PATH")) {
    if (path_exists(folder + "/nsys")) return folder + "/nsys";
  }
  return {};
}

std::vector<std::string> export_command(const std::string& nsys, const std::string& report,
                                        const std::string& output, bool with_payloads = false) {
  std::vector<std::string> words = {nsys, "export", "--type", "sqlite", "--output", output, report};
  if (with_payloads) words.insert(words.end() - 1, "--include-blobs=true");
  return words;
}

Captured run_export(std::vector<std::string> words) {
  Subprocess nsys({.words = std::move(words)}, {.error = Streams::Kind::kWithOutput});
  return capture(nsys, kForever, [] { throw_if_interrupted(); });
}

}  // namespace

bool looks_like_nsys_report(std::string_view start) {
  return start.starts_with("NVIDIA ") && contains(start.substr(0, 64), " Report");
}

void import_nsys_report(Input& input, BatchSink& sink) {
  const std::string advice =
      concat("run this where Nsight Systems is, and open trace.sqlite: ",
             shell_join(export_command(
                 "nsys", input.is_plain_file() ? input.name() : "FILE.nsys-rep", "trace.sqlite")));
  const std::string nsys = find_nsys();
  if (nsys.empty()) {
    throw Error(
        "it is an Nsight Systems report, which only nsys can decode, and nsys is not in PATH",
        "Add it, or " + advice);
  }
  const TemporaryDirectory folder;
  const std::string output = folder.path() + "/trace.sqlite";
  const std::string report = real_path(input.path_on_disk(".nsys-rep"));
  Captured attempt;
  const auto exports = [&](bool with_payloads) {
    remove_path(output);
    attempt = run_export(export_command(nsys, report, output, with_payloads));
    return attempt.succeeded() && path_exists(output);
  };
  // The payloads have NCCL's arguments, but an older nsys refuses the option.
  if (!exports(true) && !exports(false)) {
    constexpr std::size_t kShown = 300;
    const std::string said = replace_all(attempt.output, "\n", " ");
    throw Error(concat("it is an Nsight Systems report, and nsys export failed on it: ",
                       trim(said.substr(said.size() - std::min(said.size(), kShown)))),
                "It takes an nsys at least as new as the report; " + advice);
  }
  SqliteReader database(output, input.progress());
  import_nsys(database, sink);
}

}  // namespace warptrace
