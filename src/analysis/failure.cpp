#include "analysis/failure.h"

#include <algorithm>
#include <array>

#include "analysis/ending.h"
#include "analysis/findings/fixes.h"
#include "analysis/gpu_faults.h"
#include "analysis/last_work.h"
#include "analysis/names.h"
#include "analysis/stacks/rest_summary.h"
#include "analysis/stacks/thread_places.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"

namespace warptrace {
namespace {

constexpr std::string_view kOutOfMemory = "out-of-memory";
constexpr std::string_view kGpuHang = "gpu-hang";
constexpr std::string_view kBadExit = "exit-status";

constexpr Time kLongestShutdown = 10 * kSecond;  // of a program that handles the signal

class FailureFinder {
 public:
  FailureFinder(const TraceView& view, const Steps* steps)
      : view_(view), trace_(view.trace()), steps_(steps), ending_(trace_) {}

  std::optional<RunFailure> gpu_fault() const {
    const Call* call = first_faulted_call(trace_);
    if (call == nullptr) return std::nullopt;
    RunFailure failure{
        kGpuFault,
        concat("The GPU reported ", fault_name(call->result), ", which ", trace_.text(call->name),
               " noticed ", describe_moment(call->end), "."),
        "The cause is a kernel launched before that. warptrace debug --crash, or "
        "compute-sanitizer, "
        "names it and its line.",
        rank_of(trace_.process_of(*call)), place_of(call->stack, duration(*call))};
    return during({call->start, call->end}, std::move(failure));
  }

  std::optional<RunFailure> out_of_memory() const {
    constexpr std::uint64_t kMaxLaunchesAfter = 16;
    if (ending_.is_success() || ending_.was_asked_to_stop()) return std::nullopt;
    const auto refusal = find_last_refusal(trace_, ending_.is_known() ? kMaxLaunchesAfter : 0);
    if (refusal && trace_.processes[refusal->process].runs_on) return std::nullopt;
    if (!refusal) return std::nullopt;
    return during({refusal->time, refusal->time}, describe_out_of_memory(*refusal));
  }

  std::optional<RunFailure> gpu_hang() const {
    if (ending_.is_success() || trace_.running.empty() || lacks_end()) return std::nullopt;
    std::vector<Time> longest(trace_.strings.size());
    for (const Operation& operation : trace_.operations) {
      Time& own = longest[trace_.work_of(operation).name];
      own = std::max(own, duration(operation));
    }
    std::vector<LastWork> by_launch = find_last_work(trace_);
    std::erase_if(by_launch, [](const LastWork& one) { return one.first_unfinished == nullptr; });
    std::ranges::sort(by_launch, {},
                      [](const LastWork& one) { return one.first_unfinished->call; });
    for (const LastWork& work : by_launch) {
      const Operation* stuck = work.first_unfinished;
      const Index process = trace_.process_of(*stuck);
      if (view_.kernel_classes().communicates(*stuck)) continue;  // it takes all ranks to tell
      const Time since = work.stuck_since(trace_);
      const Time length = last_seen(trace_, process) - since;
      if (is_hang(length) && length / kStepsInAHang > longest[trace_.work_of(*stuck).name] &&
          !view_.omits_work())
        return during({since, since + length}, describe_gpu_hang(*stuck, since, length));
    }
    return std::nullopt;
  }

  std::optional<RunFailure> host_hang() const {
    if (steps_ == nullptr || !(ending_.was_stopped() || ending_.is_snapshot()) ||
        ending_.has_window() || lacks_end())
      return std::nullopt;
    const Index process = steps_->process();
    Time since = steps_->time().end;
    for (const Call& call : trace_.calls) {
      if (is_progress(call)) since = std::max(since, call.end);
    }
    for (const Operation& operation : trace_.operations) since = std::max(since, operation.end);
    Time end = since;
    for (const Process& any : trace_.processes) end = std::max(end, any.last_time);
    const Range* inside = nullptr;
    for (const Range& range : trace_.ranges) {
      if (!range.is_open || trace_.process_of(range) != process) continue;
      inside = &range;
      end = std::max(end, range.end);
    }
    const Time length = end - since;
    if (!is_hang(length) || !trace_.running.empty() || awaits_request(process, {since, end}) ||
        (trace_.processes[process].ended && length < kLongestShutdown))
      return std::nullopt;
    const std::vector<LineShare> where = places_of_threads(view_, process, {since, end});
    RunFailure failure{
        kHungHost,
        concat("The program gave the GPU nothing for its last ", format_duration(length), ", from ",
               format_duration(since - trace_.origin), " until ",
               ending_.is_snapshot() ? ending_.describe_end() : "it " + ending_.describe(),
               ", where a step takes ", format_duration(steps_->lengths().median), ".",
               inside == nullptr
                   ? ""
                   : concat(" It was inside '", elide(trace_.text(inside->name), 40), "'.")),
        fix_for(remedy_for_hang(process, where), view_.traits()), rank_of(process), where};
    return during({since, end}, std::move(failure));
  }

  std::optional<RunFailure> bad_exit() const {
    if (!ending_.is_known() || ending_.is_success() || ending_.was_asked_to_stop())
      return std::nullopt;
    if (const Sample* full = gpu_too_full_to_start()) {
      return RunFailure{
          kBadExit,
          concat("The program ", ending_.describe(), " before it had any GPU memory, and GPU ",
                 trace_.devices[trace_.device_of(*full)].properties.ordinal, " was full already."),
          "If it meant to use that GPU, there was no room for its context. nvidia-smi lists who "
          "holds the memory."};
    }
    return RunFailure{kBadExit, concat("The program ", ending_.describe(), "."), fix_for_bad_exit(),
                      std::nullopt};
  }

 private:
  std::string fix_for_bad_exit() const {
    if (ending_.was_killed())
      return "If nobody killed it, the system or a scheduler did, often for its use of host memory "
             "or time. dmesg or the job's log says.";
    if (trace_.lacks_end())
      return "This is a part of its recording. The report on the whole may show why.";
    if (ending_.has_window())
      return "Only a part of the run was recorded, so read the program's own output.";
    return "No CUDA call shows why, so read the program's own output.";
  }

  // Beyond a selection's end, the work is unknown that would show that nothing hung.
  bool lacks_end() const { return trace_.lacks_end() || view_.selection().to != kForever; }

  // The calls that make a context are not recorded, so only the samples can tell of that.
  const Sample* gpu_too_full_to_start() const {
    constexpr std::int32_t kRoomForAContext = 1536 * 1000;  // as a Sample's
    if (trace_.processes.size() < 2 || !trace_.allocations.empty() || !trace_.operations.empty())
      return nullptr;
    const Time end = std::ranges::max(trace_.processes, {}, [](const Process& one) {
                       return one.identity.role == Role::kProgram ? one.last_time : -kForever;
                     }).last_time;
    const auto* found = std::ranges::find_if(trace_.samples, [end](const Sample& sample) {
      return sample.time > end - 2 * kSecond && sample.memory_used > sample.memory_total / 10 * 9 &&
             sample.memory_total > 0 && sample.memory_total - sample.memory_used < kRoomForAContext;
    });
    return found == trace_.samples.end() ? nullptr : found;
  }

  // A watchdog may go on polling in a program that hangs.
  bool is_progress(const Call& call) const {
    const CallKind kind = view_.dependencies().call_kinds[call.name];
    return kind != CallKind::kPoll && kind != CallKind::kOther && kind != CallKind::kFree &&
           kind != CallKind::kWait;
  }

  std::vector<LineShare> place_of(StackId stack, Time time) const {
    return view_.call_sites().places({{stack, time}});
  }

  Remedy remedy_for_hang(Index process, const std::vector<LineShare>& where) const {
    const std::uint32_t pid = trace_.processes[process].identity.pid;
    const bool main_thread_runs =
        std::ranges::any_of(trace_.thread_stacks, [&](const ThreadStack& row) {
          return trace_.threads[row.thread].id == pid && row.state == ThreadState::kRunning;
        });
    if (main_thread_runs) return Remedy::kHostStillRuns;
    if (!where.empty()) return Remedy::kHostHangAtLine;
    return trace_.thread_stacks.empty() ? Remedy::kHostHang : Remedy::kHostHangWithThreads;
  }

  // A server is stopped where it has rested between its requests all along.
  bool awaits_request(Index process, Interval silence) const {
    const std::optional<RestSummary> rest = summarize_rests(view_);
    return rest && rest->is_first_of(places_of_threads(view_, process, silence));
  }

  bool is_hang(Time silence) const {
    return silence >= shortest_hang(steps_ == nullptr ? Percentiles() : steps_->lengths());
  }

  std::optional<std::int32_t> rank_of(Index process) const {
    const std::int32_t rank = trace_.processes[process].identity.rank;
    return rank == kUnknown ? std::nullopt : std::optional(rank);
  }

  RunFailure during(Interval span, RunFailure failure) const {
    failure.span = {span.start - trace_.origin, span.end - trace_.origin};
    return failure;
  }

  std::string describe_moment(Time time) const {
    return "at " + format_duration(time - trace_.origin);
  }

  RunFailure describe_out_of_memory(const Refusal& refusal) const {
    std::string_view asker = refusal.call.empty() ? "a request" : refusal.call;
    if (refusal.is_pytorchs) asker = "PyTorch's request";
    RunFailure failure{
        kOutOfMemory,
        concat(refusal.is_on_host ? "Pinned host memory" : "The GPU's memory", " ran out: ", asker,
               refusal.bytes ? " for " + format_bytes(*refusal.bytes) : "", " failed ",
               describe_moment(refusal.time),
               ending_.is_known() ? ", and the program " + ending_.describe() : "", "."),
        refusal.is_on_host ? "Pin less memory, or free it sooner."
                           : fix_for(Remedy::kOutOfMemory, view_.traits()),
        rank_of(refusal.process), place_of(refusal.stack, 1)};
    // Autograd's thread has no frames, so only its last launch is known.
    for (LineShare& place : failure.where)
      place.is_after = refusal.is_pytorchs && place.in_backward_pass > 0;
    if (refusal.launches_after > 0) {
      failure.message +=
          concat(" It made ", count_of(refusal.launches_after, "more launch", "more launches"),
                 " first, so it may have ended for another reason.");
    }
    if (refusal.is_on_host || refusal.device == kNone) return failure;
    const MemoryShortage& shortage =
        failure.memory.emplace(explain_shortage(view_, refusal, steps_ != nullptr));
    if (!shortage.explanation.empty()) failure.message += " " + shortage.explanation;
    failure.fix = shortage.fix;
    return failure;
  }

  RunFailure describe_gpu_hang(const Operation& stuck, Time since, Time length) const {
    const Work& work = trace_.work_of(stuck);
    const std::string message =
        concat(elide(label_of(trace_, work), 60), " on stream ", trace_.streams[stuck.stream].id,
               " never ended: from ", format_duration(since - trace_.origin),
               " the GPU finished nothing for ", format_duration(length), ", until ",
               ending_.describe_end(), ".");
    const std::vector<LineShare> where = place_of(view_.call_sites().stack_of(stuck), length);
    return {kGpuHang, message,
            "Look for a loop or a barrier in it that some threads never leave, or a flag that "
            "nothing sets. warptrace debug shows where its threads are.",
            rank_of(trace_.process_of(stuck)), where};
  }

  const TraceView& view_;
  const Trace& trace_;
  const Steps* steps_;
  Ending ending_;
};

}  // namespace

std::optional<RunFailure> find_failure(const TraceView& view, const Steps* steps) {
  const FailureFinder finder(view, steps);
  for (const auto check :
       {&FailureFinder::gpu_fault, &FailureFinder::out_of_memory, &FailureFinder::gpu_hang,
        &FailureFinder::host_hang, &FailureFinder::bad_exit}) {
    if (std::optional<RunFailure> failure = (finder.*check)()) return failure;
  }
  return std::nullopt;
}

Time shortest_hang(const Percentiles& steps) {
  constexpr Time kLongest = kForever / kStepsInAHang;
  return std::max({kShortestHang, kStepsInAHang * std::min(steps.median, kLongest),
                   2 * std::min(steps.longest, kLongest)});
}

bool is_nearer_the_cause(const RunFailure& one, const RunFailure& other) {
  constexpr std::array kCausesFirst = {kGpuFault,       kOutOfMemory, kGpuHang,
                                       kCollectiveHang, kHungHost,    kBadExit};
  return std::ranges::find(kCausesFirst, one.id) < std::ranges::find(kCausesFirst, other.id);
}

}  // namespace warptrace
