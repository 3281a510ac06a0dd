#include "loader/trace_files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "base/whole_files.h"
#include "formats/foreign_files.h"
#include "formats/import.h"

namespace warptrace {
namespace {

bool is_trace_file(const std::string& path) {
  Input input(path, {});
  return holds_trace(input);
}

bool is_log_file(const std::string& path) {
  Input input(path, {});
  return is_smi_log(input);
}

// What a rank leaves when it dies before it has written an event.
bool is_unfinished_trace(const std::string& path) {
  const bool is_named_so =
      path.ends_with(".json") || path.ends_with(".json.gz") || path.ends_with(".wtr");
  Input input(path, {});
  return is_named_so &&
         (trim(input.start()).empty() || contains(input.start(), "\"schemaVersion\""));
}

// It is of the same rank as its recording, at another time.
bool is_stall_of_another(const std::string& path) {
  const std::size_t stem_end = path.rfind(kStallFileInfix);
  return stem_end != std::string::npos && path.ends_with(".wtr") &&
         path_exists(path.substr(0, stem_end) + ".wtr");
}

std::vector<std::string> traces_in(const std::string& folder, TraceFiles& files) {
  std::vector<std::string> traces;
  std::vector<std::string> logs;
  std::vector<std::string> others;
  for (const std::string& name : read_directory(folder)) {
    const std::string path = concat(folder, folder.ends_with('/') ? "" : "/", name);
    if (name.starts_with('.') || !is_regular_file(path)) continue;
    // nsys leaves its export beside the report, and both hold the same events.
    if (name.ends_with(".nsys-rep") && path_exists(path.substr(0, path.rfind('.')) + ".sqlite"))
      continue;
    if (is_stall_of_another(path)) {
      others.push_back(name);
    } else if (is_log_file(path)) {
      logs.push_back(path);
    } else if (is_trace_file(path)) {
      traces.push_back(path);
    } else {
      (is_unfinished_trace(path) ? files.unfinished : others).push_back(name);
    }
  }
  // A job's own output often quotes nvidia-smi.
  if (traces.empty()) traces.swap(logs);
  for (const std::string& path : logs) others.emplace_back(file_name(path));
  if (traces.empty()) throw NotATrace(concat("the folder ", folder, " has no traces"));
  if (!others.empty()) files.skipped.push_back({folder, others.size(), others.front()});
  return traces;
}

std::string title_of(const std::vector<std::string>& names) {
  std::string_view first = names.front();
  while (first.size() > 1 && first.ends_with('/')) first.remove_suffix(1);
  return concat(first == "-" ? "standard input" : file_name(std::string(first)),
                names.size() == 1 ? "" : concat(" and ", names.size() - 1, " more"));
}

}  // namespace

std::string TraceFiles::Skipped::describe() const {
  return concat("skipped ", count_of(count, "file"), " in ", folder,
                " that held no trace of the run, such as ", example);
}

bool TraceFiles::has_pipe() const {
  return std::ranges::any_of(paths, [](const std::string& path) {
    return path == "-" || (path_exists(path) && !is_regular_file(path));
  });
}

TraceFiles find_trace_files(const std::vector<std::string>& names, std::string fields) {
  if (names.empty())
    throw Error("the list of files is empty", "Name a trace, or a folder of them.");
  TraceFiles files{.fields = std::move(fields), .title = title_of(names)};
  std::set<std::string> seen;
  for (const std::string& name : names) {
    const bool is_folder = name != "-" && is_directory(name);
    for (const std::string& path : is_folder ? traces_in(name, files) : std::vector{name}) {
      if (seen.insert(is_regular_file(path) ? real_path(path) : path).second)
        files.paths.push_back(path);
    }
  }
  return files;
}

}  // namespace warptrace
