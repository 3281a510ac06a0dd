#include "analysis/stacks/call_sites.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/names.h"
#include "base/text.h"
#include "trace/stacks/user_code.h"

namespace warptrace {
namespace {

std::string without_arguments(const std::string& function) {
  return function.substr(0, function.find('<'));
}

}  // namespace

TimeByStack rescaled(TimeByStack stacks, Time sum) {
  Time total = 0;
  for (const auto& [stack, time] : stacks) accumulate(total, time);
  for (auto& [stack, time] : stacks) time = share_of(sum, time, total);
  return stacks;
}

// Frames share few names, so each is judged once.
class CallSites::Ranker {
 public:
  explicit Ranker(const Trace& trace) : trace_(trace) {}

  Rank of(const CallFrame& frame) {
    // Code without a file is the user's only if the program is such, or in a notebook.
    const std::string_view file = trace_.text(frame.file);
    if (file.starts_with('<') && !file.starts_with("<ipython") && frame.caller != 0 &&
        trace_.frames[frame.caller].file != frame.file)
      return Rank::kPython;
    if (frame.kind == CallFrameKind::kPython && frame.file != 0)
      return is_users(frame.file) ? Rank::kUsersPython : Rank::kPython;
    if (frame.kind != CallFrameKind::kNative || frame.function == 0) return Rank::kNothing;
    const std::string_view module = trace_.text(frame.module);
    const bool is_candidate = frame.file != 0
                                  ? is_users(frame.file) && is_users(frame.module)
                                  : !contains(module, ".so") && !module.ends_with(".dll");
    if (!is_candidate || is_glue(frame.function)) return Rank::kNothing;
    return frame.file != 0 ? Rank::kUsersNative : Rank::kProgramsFunction;
  }

 private:
  bool is_users(StringId file) {
    const auto [entry, is_new] = is_users_.try_emplace(file);
    if (is_new) entry->second = is_user_file(trace_.text(file));
    return entry->second;
  }

  // The runtime is linked into the program, and nvcc turns <<< >>> into a host function with the
  // kernel's own name.
  bool is_glue(StringId function) {
    const auto [entry, is_new] = is_glue_.try_emplace(function);
    if (!is_new) return entry->second;
    if (is_glue_.size() == 1) {
      std::set<StringId> names;
      for (const Work& work : trace_.works) names.insert(work.name);
      for (const StringId name : names)
        kernels_.insert(without_arguments(shorten(demangle(trace_.text(name)))));
    }
    const std::string name = without_arguments(function_name(trace_.text(function)));
    return entry->second = is_cuda_glue(name) || name == "_start" || kernels_.contains(name);
  }

  const Trace& trace_;
  std::unordered_map<StringId, bool> is_users_;
  std::unordered_map<StringId, bool> is_glue_;
  std::set<std::string> kernels_;
};

CallSites::CallSites(const Trace& trace) : trace_(trace), sites_(trace.frames.size()) {
  Ranker ranker(trace);
  std::map<std::tuple<StringId, std::uint32_t, StringId, StringId>, Index> known_lines;
  for (StackId stack = 1; stack < sites_.size(); ++stack) {
    const CallFrame& frame = trace.frames[stack];
    Site& site = sites_[stack] = sites_[frame.caller];
    site.line = kNone;
    site.is_backward |= frame.kind == CallFrameKind::kBackward;
    site.is_in_torch_allocator |= trace.text(frame.module).ends_with("libc10_cuda.so");
    if (is_operator(frame)) site.innermost_operator = frame.function;
    if (!site.is_backward) site.forward_operator = site.innermost_operator;
    const Rank rank = ranker.of(frame);
    if (rank == Rank::kNothing || rank < site.rank) continue;
    site.frame = stack;
    site.rank = rank;
    // A line is one line, also with a lambda in it or in several copies of a template.
    const auto [entry, is_new] = known_lines.try_emplace(
        {frame.file, frame.line, frame.line != 0 ? 0 : frame.function, frame.source},
        lines_.size());
    if (is_new) lines_.push_back(describe(stack));
    site.line = entry->second;
  }
  if (trace.has_stacks()) add_graph_nodes();
}

void CallSites::add_graph_nodes() {
  for (const GraphNode& node : trace_.graph_nodes) {
    const Index process = trace_.process_of(node);
    const auto original = node_stacks_.find({process, node.copy_of});
    StackId stack = node.copy_of == 0 ? node.stack : 0;
    if (node.copy_of != 0 && original != node_stacks_.end()) stack = original->second;
    if (line_of(stack) != kNone || operator_of(stack) != 0)
      node_stacks_[{process, node.id}] = stack;
  }
}

StackId CallSites::stack_of_node(const Operation& operation) const {
  const std::uint64_t id = trace_.work_of(operation).graph_node;
  if (id == 0) return 0;
  const auto node = node_stacks_.find({trace_.process_of(operation), id});
  return node == node_stacks_.end() ? 0 : node->second;
}

SourceLine CallSites::describe(StackId frame) const {
  const CallFrame& row = trace_.frames[frame];
  const std::string_view function = trace_.text(row.function);
  return {.file = std::string(trace_.text(row.file != 0 ? row.file : row.module)),
          .line = row.line,
          .function =
              row.kind == CallFrameKind::kNative ? function_name(function) : std::string(function),
          .source = std::string(trace_.text(row.source))};
}

// That the outermost line calls main() tells nobody anything.
std::optional<SourceLine> CallSites::telling_caller(StackId frame) const {
  const StackId direct = trace_.frames[frame].caller;
  StackId caller = sites_[direct].frame;
  while (is_users(caller) && line_of(caller) == line_of(frame))
    caller = sites_[trace_.frames[caller].caller].frame;
  if (!is_users(caller) || trace_.frames[frame].kind == CallFrameKind::kNative) return std::nullopt;
  const bool is_outermost = !is_users(sites_[trace_.frames[caller].caller].frame);
  if (is_outermost && caller == direct && trace_.text(trace_.frames[frame].function) == "main")
    return std::nullopt;
  return lines_[line_of(caller)];
}

Index CallSites::package_line_in(StackId stack) const {
  const StackId users = sites_[stack].frame;
  for (; stack != users; stack = trace_.frames[stack].caller) {
    if (trace_.frames[stack].kind != CallFrameKind::kPython) continue;
    const SourceLine line = describe(stack);
    if (!line.package().empty() && !line.is_frameworks()) return stack;
  }
  return kNone;
}

std::vector<LineShare> CallSites::places(const TimeByStack& times) const {
  struct Sum {
    Time time = 0;
    Time in_backward_pass = 0;
    std::map<StackId, Time> by_frame;
    std::map<StringId, Time> by_operator;
    std::map<std::pair<StringId, StringId>, std::pair<Time, StackId>> by_package_function;
  };
  std::map<Index, Sum> by_line;
  TimeByStack heaviest;  // by a package's frame
  for (const auto& [stack, time] : std::map(times.begin(), times.end())) {
    const Site& site = sites_[stack];
    if (site.frame == 0) continue;
    Sum& sum = by_line[line_of(stack)];
    accumulate(sum.time, time);
    accumulate(sum.in_backward_pass, site.is_backward ? time : 0);
    accumulate(sum.by_frame[site.frame], time);
    accumulate(sum.by_operator[site.forward_operator], time);
    if (const StackId inside = package_line_in(stack); inside != kNone) {
      auto& [total, frame] =
          sum.by_package_function[{trace_.frames[inside].file, trace_.frames[inside].function}];
      accumulate(total, time);
      if (frame == 0 || time > heaviest[frame]) frame = inside;
      heaviest[inside] = std::max(heaviest[inside], time);
    }
  }
  std::vector<LineShare> places;
  for (const auto& [line, sum] : by_line) {
    const auto time_of = [](const auto& entry) { return entry.second; };
    const StackId frame = std::ranges::max_element(sum.by_frame, {}, time_of)->first;
    const auto [foremost, its_time] = *std::ranges::max_element(sum.by_operator, {}, time_of);
    const StringId named = its_time >= sum.time - its_time ? foremost : 0;
    places.push_back({lines_[line], sum.time, false, std::string(trace_.text(named)),
                      telling_caller(frame), std::nullopt, sum.in_backward_pass});
    for (const auto& [function, part] : sum.by_package_function) {
      if (part.first > sum.time / 2) places.back().inside = describe(part.second);
    }
  }
  std::ranges::stable_sort(places, std::greater{}, &LineShare::time);
  return places;
}

}  // namespace warptrace
