#include "analysis/selection.h"

#include <algorithm>
#include <set>

#include "analysis/steps/step_names.h"
#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"
#include "trace/clock_alignment.h"

namespace warptrace {
namespace {

Time on_trace_clock(const Trace& trace, Time offset) {
  if (offset == kForever || offset == -kForever) return offset;
  return std::clamp(trace.origin + offset, -kForever, kForever);
}

[[noreturn]] void refuse_range(const Trace& trace, const std::string& name) {
  constexpr std::size_t kNamesShown = 8;
  std::set<StringId> seen;
  std::vector<std::string> names;
  for (const Range& range : trace.ranges) {
    if (!names_work(range.kind) || !seen.insert(range.name).second) continue;
    names.push_back(seen.size() > kNamesShown ? "..." : elide(trace.text(range.name), 40));
    if (seen.size() > kNamesShown) break;
  }
  UnknownRange error(concat("the trace has no range ",
                            contains(name, "*") ? "that matches '" : "named '", name, "'"),
                     names.empty() ? "It has no ranges at all: mark some in the program with NVTX."
                                   : "It has: " + join(names, ", "));
  error.wall_start = wall_start(trace);
  throw UnknownRange(error);
}

std::vector<bool> selected_names(const Trace& trace, const std::string& wanted) {
  std::vector<bool> names(trace.strings.size());
  for (const Range& range : trace.ranges) {
    if (names_work(range.kind)) names[range.name] = true;
  }
  // A name such as "operator*" must be able to stand for itself.
  bool is_a_name = false;
  for (StringId id = 0; id < names.size(); ++id) is_a_name |= names[id] && trace.text(id) == wanted;
  for (StringId id = 0; id < names.size(); ++id) {
    names[id] = names[id] &&
                (is_a_name ? trace.text(id) == wanted : matches_wildcard(trace.text(id), wanted));
  }
  if (std::ranges::find(names, true) == names.end()) refuse_range(trace, wanted);
  return names;
}

}  // namespace

std::string describe_selection(const Selection& selection) {
  std::vector<std::string> parts;
  if (!selection.range.empty()) parts.push_back(concat("within range '", selection.range, "'"));
  if (selection.from != -kForever) parts.push_back("from " + format_duration(selection.from));
  if (selection.to != kForever) parts.push_back("up to " + format_duration(selection.to));
  return join(parts, " ");
}

Scope::Scope(Scope whole, Interval own) : Scope(std::move(whole)) { own_ = own; }

Scope::Scope(const Trace& trace, const Selection& selection)
    : trace_(trace),
      bounds_(overlap({on_trace_clock(trace, selection.from), on_trace_clock(trace, selection.to)},
                      trace.traced)) {
  bounds_.end = std::max(bounds_.end, bounds_.start);
  const auto is_step = [&](const Range& range) {
    return names_work(range.kind) && is_step_named(trace.text(range.name), selection.step);
  };
  if (!selection.step.empty() && std::ranges::none_of(trace.ranges, is_step))
    refuse_range(trace, selection.step);
  if (selection.range.empty()) return;
  is_selected_ = selected_names(trace, selection.range);
  by_process_.resize(trace.processes.size());
  for (const Range& range : trace.ranges) {
    if (names_work(range.kind) && selects_name(range.name))
      by_process_[trace.process_of(range)].add(range.start, range.end);
  }
}

}  // namespace warptrace
