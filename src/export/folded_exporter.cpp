#include "export/folded_exporter.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/names.h"
#include "analysis/stacks/stack_totals.h"
#include "base/text.h"
#include "base/unicode.h"

namespace warptrace {
namespace {

constexpr std::string_view kOnGpu = "[GPU] ";
constexpr std::string_view kIdle = "[GPU] idle";

// The format has no way to escape its separator.
std::string folded_name(std::string_view name) { return replace_all(printable(name), ";", ":"); }

class FoldedStacks {
 public:
  FoldedStacks(const TraceView& view, std::map<std::string, Time>& times)
      : trace_(view.trace()),
        sites_(view.call_sites()),
        names_(trace_.frames.size()),
        times_(times) {}

  void add(StackId stack, std::string_view top, Time time) {
    std::vector<StackId> frames;
    for (; stack != 0; stack = trace_.frames[stack].caller) frames.push_back(stack);
    std::string line;
    for (const StackId frame : std::views::reverse(frames)) line += name_of(frame) + ';';
    if (time > 0) accumulate(times_[line.append(top)], time);
  }

 private:
  const std::string& name_of(StackId frame) {
    std::string& name = names_[frame];
    if (!name.empty()) return name;
    const SourceLine line = sites_.describe(frame);
    if (line.function.empty() || line.file.empty())
      return name = folded_name(line.function.empty() ? line.short_name() : line.function);
    return name = folded_name(concat(line.function, " (", line.short_name(), ")"));
  }

  const Trace& trace_;
  const CallSites& sites_;
  std::vector<std::string> names_;  // by frame
  std::map<std::string, Time>& times_;
};

}  // namespace

void FoldedExporter::add(const TraceView& view) {
  const Trace& trace = view.trace();
  std::map<std::pair<Index, StackId>, Time> by_work_and_stack;
  for (const Operation& operation : trace.operations) {
    accumulate(by_work_and_stack[{operation.work, view.call_sites().stack_of(operation)}],
               duration(operation));
  }
  FoldedStacks stacks(view, times_);
  for (const auto& [key, time] : by_work_and_stack)
    stacks.add(key.second, concat(kOnGpu, folded_name(label_of(trace, trace.works[key.first]))),
               time);
  if (!view.omits_work()) {
    for (const auto& [stack, time] : idle_time_by_stack(view)) stacks.add(stack, kIdle, time);
  }
}

void FoldedExporter::write(OutputFile& out) const {
  for (const auto& [line, time] : times_) out.write(concat(line, " ", time, "\n"));
}

bool looks_like_folded_export(std::string_view start) {
  const std::string_view line = start.substr(0, start.find('\n'));
  return line.substr(line.rfind(';') + 1).starts_with(kOnGpu) &&
         parse_number<Time>(line.substr(line.rfind(' ') + 1));
}

}  // namespace warptrace
