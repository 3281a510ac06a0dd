#include "trace/stacks/repeated_launches.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "trace/properties.h"

namespace warptrace {

void repeat_launch_stacks(TraceDraft& trace) {
  std::vector<bool> lacks_stacks;
  for (const Process& process : trace.processes)
    lacks_stacks.push_back(!process.property(property::kLaunchStacks).empty());
  if (std::ranges::count(lacks_stacks, true) == 0) return;

  // By stream, and the names of a kernel and the one before it. 0 if they have had several.
  std::map<std::tuple<Index, StringId, StringId>, StackId> stacks;
  std::vector<StringId> last_kernels(trace.streams.size());
  for (const Operation& operation : trace.operations) {
    const Work& work = trace.work_of(operation);
    if (operation.call == kNone || work.kind != WorkKind::kKernel || work.graph_node != 0 ||
        !lacks_stacks[trace.process_of(operation)])
      continue;
    StackId& stack = trace.calls[operation.call].stack;
    const StringId before = std::exchange(last_kernels[operation.stream], work.name);
    StackId& known = stacks.try_emplace({operation.stream, before, work.name}, stack).first->second;
    if (stack != 0 && stack != known) known = 0;
    if (stack == 0) stack = known;
  }
}

}  // namespace warptrace
