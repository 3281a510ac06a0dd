#include "debug/crash/crash.h"

#include <algorithm>
#include <map>

#include "analysis/names.h"
#include "base/text.h"
#include "nvidia/gpu_faults.h"
#include "trace/fault_properties.h"
#include "trace/stacks/user_code.h"

namespace warptrace {
namespace {

constexpr std::size_t kEarlierOperations = 5;

bool matches_any(std::string_view text, std::initializer_list<std::string_view> patterns) {
  return std::ranges::any_of(patterns,
                             [&](auto pattern) { return matches_wildcard(text, pattern); });
}

// Leaves out ourselves, the driver, the runtime, what nvcc makes of <<< >>>, and the C library's
// way to main.
Stack programs_part(Stack stack, std::string_view kernel) {
  const auto is_drivers = [](const StackFrame& frame) {
    return matches_any(frame.module,
                       {"*warptrace-collector*", "libcuda.so*", "libcupti*", "cupti*", "nvcuda*"});
  };
  stack.erase(stack.begin(), std::ranges::find_if(stack.rbegin(), stack.rend(), is_drivers).base());
  const std::string stub = shorten(demangle(kernel));
  stack.erase(stack.begin(), std::ranges::find_if_not(stack, [&](const StackFrame& frame) {
                const std::string name = function_name(frame.function);
                return name.empty() || name == stub ||
                       matches_any(frame.module, {"libcudart*", "cudart*"}) ||
                       is_cuda_glue(name.substr(0, name.find('<')));
              }));
  if (const auto main = std::ranges::find(stack, "main", &StackFrame::function);
      main != stack.end())
    stack.erase(main + 1, stack.end());
  return stack;
}

std::optional<Index> first_to_fault(const Trace& trace) {
  std::optional<Index> first;
  Time earliest = kForever;
  for (Index index = 0; index < trace.processes.size(); ++index) {
    const auto time = parse_number<Time>(trace.processes[index].property(property::kFaultTime));
    if (!time || *time >= earliest) continue;
    first = index;
    earliest = *time;
  }
  return first;
}

std::vector<std::uint32_t> suspects_of(const Process& process) {
  std::vector<std::uint32_t> suspects;
  for (const auto& [key, value] : process.properties) {
    if (!key.starts_with(property::kSuspectKernel)) continue;
    if (const auto id = parse_number<std::uint32_t>(key.substr(property::kSuspectKernel.size())))
      suspects.push_back(*id);
  }
  std::ranges::sort(suspects);
  return suspects;
}

// The suspects' kernels that never ended, in the order of their launch and then of their graph.
std::vector<const Operation*> unfinished_kernels(const Trace& trace, Index process) {
  const std::vector<std::uint32_t> suspects = suspects_of(trace.processes[process]);
  std::vector<const Operation*> kernels;
  for (const Operation& operation : trace.untimed) {
    if (trace.process_of(operation) == process &&
        trace.work_of(operation).kind == WorkKind::kKernel &&
        std::ranges::binary_search(suspects, operation.correlation))
      kernels.push_back(&operation);
  }
  std::ranges::sort(kernels, {}, [&](const Operation* kernel) {
    return std::pair(kernel->correlation, trace.work_of(*kernel).graph_node);
  });
  return kernels;
}

void blame_launch(Crash& crash, const Process& process, std::uint32_t correlation) {
  const auto noted = [&](std::string_view key) {
    return process.property(concat(key, correlation));
  };
  const std::string_view kernel = noted(property::kSuspectKernel);
  crash.is_in_graph = kernel.empty();
  crash.kernel = kernel;
  const std::vector<std::string_view> ranges = split(noted(property::kSuspectRanges), '\n');
  crash.ranges.assign(ranges.begin(), ranges.end());
  crash.host_stack = programs_part(stack_from_text(noted(property::kSuspectStack)), kernel);
  crash.python_stack = stack_from_text(noted(property::kSuspectPython));
}

void blame_kernel(Crash& crash, const Trace& trace, const Operation& kernel) {
  blame_launch(crash, trace.processes[trace.process_of(kernel)], kernel.correlation);
  const Work& work = trace.work_of(kernel);
  crash.kernel = trace.text(work.name);
  crash.launch = {
      .grid = concat(work.grid_x, ",", work.grid_y, ",", work.grid_z),
      .block = concat(work.block_x, ",", work.block_y, ",", work.block_z),
      .stream = trace.streams[kernel.stream].id,
      .gpu = std::string(trace.text(trace.devices[trace.device_of(kernel)].properties.name))};
}

void find_culprit(Crash& crash, const Trace& trace, Index process) {
  const std::vector<const Operation*> kernels = unfinished_kernels(trace, process);
  if (kernels.empty()) {
    const std::vector<std::uint32_t> suspects = suspects_of(trace.processes[process]);
    if (!suspects.empty()) return blame_launch(crash, trace.processes[process], suspects.back());
    crash.noticed_in = trace.processes[process].property(property::kFaultCall);
    return;
  }
  blame_kernel(crash, trace, *kernels.front());
  // On each stream only the first had started.
  std::map<Index, const Operation*> running;
  for (const Operation* kernel : kernels) running.emplace(kernel->stream, kernel);
  for (const auto& [stream, kernel] : running) {
    if (kernel != kernels.front())
      crash.other_suspects.push_back(label_of(trace, trace.work_of(*kernel)));
  }
}

Crash gpu_fault(const Trace& trace, Index index) {
  const Process& process = trace.processes[index];
  const std::string_view code = process.property(property::kFaultError);
  const cuda::GpuFault* fault = cuda::find_gpu_fault(parse_number<std::uint32_t>(code).value_or(0));
  Crash crash{.is_on_gpu = true,
              .error = fault != nullptr ? std::string(fault->name) : concat("CUDA error ", code),
              .deed = fault != nullptr ? std::string(fault->deed) : "failed",
              .pid = process.identity.pid,
              .time = parse_number<Time>(process.property(property::kFaultTime))};
  find_culprit(crash, trace, index);
  for (std::size_t left = trace.operations.size();
       left-- > 0 && crash.earlier.size() < kEarlierOperations;) {
    const Operation& operation = trace.operations[left];
    if (trace.process_of(operation) != index) continue;
    crash.earlier.insert(crash.earlier.begin(),
                         {label_of(trace, trace.work_of(operation)),
                          trace.streams[operation.stream].id, operation.end - operation.start});
  }
  return crash;
}

Crash host_crash(const Process& process, std::uint32_t code) {
  struct Known {
    std::uint32_t code;
    std::string_view name;
    std::string_view deed;
  };
  constexpr Known kKnown[] = {
      {0x80000003, "STATUS_BREAKPOINT", "hit a breakpoint"},
      {0xC0000005, "STATUS_ACCESS_VIOLATION", "read or wrote an address that is not its to use"},
      {0xC000001D, "STATUS_ILLEGAL_INSTRUCTION", "ran an illegal instruction"},
      {0xC0000094, "STATUS_INTEGER_DIVIDE_BY_ZERO", "divided by zero"},
      {0xC00000FD, "STATUS_STACK_OVERFLOW", "overflowed its stack"},
      {0xC0000374, "STATUS_HEAP_CORRUPTION", "damaged its heap"},
      {0xC0000409, "STATUS_STACK_BUFFER_OVERRUN", "aborted, or overwrote its stack"},
      {0xE06D7363, "C++ exception", "threw an exception that nothing caught"}};
  const Known* known = std::ranges::find(kKnown, code, &Known::code);
  const bool is_known = known != std::end(kKnown);
  return {.error = is_known ? std::string(known->name) : concat("exception ", code),
          .deed = std::string(is_known ? known->deed : "raised an exception that nothing handled"),
          .pid = process.identity.pid,
          .host_stack = stack_from_text(process.property(property::kCrashStack))};
}

}  // namespace

std::optional<Crash> find_crash(const Trace& trace) {
  if (const std::optional<Index> process = first_to_fault(trace)) return gpu_fault(trace, *process);
  for (const Process& process : trace.processes) {
    if (const auto code = parse_number<std::uint32_t>(process.property(property::kCrashCode)))
      return host_crash(process, *code);
  }
  return std::nullopt;
}

void add_site(Crash& crash, const Trace& trace, FaultSite site) {
  const std::optional<Index> process = first_to_fault(trace);
  if (process && !site.kernel.empty() && site.kernel != crash.kernel) {
    const std::vector<const Operation*> kernels = unfinished_kernels(trace, *process);
    const auto named = std::ranges::find(kernels, site.kernel, [&](const Operation* kernel) {
      return trace.text(trace.work_of(*kernel).name);
    });
    if (named != kernels.end()) {
      blame_kernel(crash, trace, **named);
    } else if (crash.kernel.empty() || crash.is_in_graph) {
      crash.kernel = site.kernel;
      crash.launch.reset();
    } else {
      crash.why_no_site =
          concat("the second run faulted in another kernel, ", shorten(demangle(site.kernel)));
      return;
    }
  }
  if (!site.kernel.empty()) crash.other_suspects.clear();
  if (!site.has_line()) crash.why_no_site = "the kernel has no line table; build it with -lineinfo";
  crash.site = std::move(site);
}

const StackFrame* place_of(const Crash& crash) {
  const Stack& stack = crash.is_on_gpu ? crash.site.stack : crash.host_stack;
  const auto own = std::ranges::find_if(
      stack, [](const StackFrame& frame) { return frame.line != 0 && is_user_file(frame.file); });
  if (own != stack.end()) return &*own;
  return !stack.empty() && stack.front().line != 0 ? &stack.front() : nullptr;
}

}  // namespace warptrace
