#include "collector/stacks/torch_operators.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/system.h"
#include "collector/guard.h"
#include "collector/per_thread.h"

namespace warptrace {
namespace {

// Such a run, as of a compiler, gets a row of its own, or it would seem to be part of a step.
constexpr Time kLongRun = 20 * kMillisecond;

std::atomic<TorchOperators*> listening = nullptr;

// Autograd runs each backward operator inside one of these, and there also adds up its gradients.
constexpr std::string_view kBackwardWrapper = "autograd::engine::evaluate_function: ";

// Each thread numbers its operators by itself.
std::uint32_t forward_key(const TorchOperator& run) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(run.sequence) +
                                    run.forward_thread * 0x9E3779B1);
}

// Others, which a program opens and closes by hand, need not nest.
bool is_on_own_stack(const void* run) {
  constexpr std::uintptr_t kLargestFrames = 64 << 10;
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return reinterpret_cast<std::uintptr_t>(run) - here < kLargestFrames;
}

}  // namespace

struct TorchOperators::OfThread {
  std::size_t depth;
  StackId last_forward;
  bool is_autograds;
  OperatorMemo::History history;
  std::array<OpenOperator, 32> slots;

  std::span<OpenOperator> open() { return {slots.data(), depth}; }
};

void TorchOperators::abandon() { listening = nullptr; }

bool TorchOperators::start() {
  const auto begins = [](const TorchOperator& started) {
    if (TorchOperators* self = listening) guarded([&] { self->on_begin(started); });
  };
  const auto ends = [](const void* run) {
    if (TorchOperators* self = listening) guarded([&] { self->on_end(run); });
  };
  const auto backward_begins = [](const TorchOperator& started) {
    if (TorchOperators* self = listening) guarded([&] { self->on_backward(started); });
  };
  listening = this;
  if (!hook_torch({begins, ends, backward_begins})) return false;
  const std::lock_guard lock(mutex_);
  return has_started_ = true;
}

void TorchOperators::stop() {
  has_stopped_ = true;
  follow_memo();
}

// Mostly for the program's threads: ours could hold PyTorch's lock just as one of them forks.
void TorchOperators::follow_memo() {
  TorchHook wanted = memo_.awaits_root() ? TorchHook::kBackwardOperators : TorchHook::kOff;
  if (memo_.wants_hook()) wanted = TorchHook::kAllOperators;
  if (has_stopped_) wanted = TorchHook::kOff;
  if (has_started_ && wanted != hook_) switch_torch_hook(std::exchange(hook_, wanted), wanted);
}

CallOrigin TorchOperators::origin_of(const CallCatalog::Entry& call,
                                     const cupti::CallbackData& data) {
  auto& thread = per_thread<OfThread>();
  const bool launches = call.kind == CallKind::kKernelLaunch;
  const CallOrigin::Place place = python_.place();
  const std::uint64_t offset = static_cast<std::uint32_t>(place.offset);
  const OperatorMemo::Call seen{
      .python = place.python,
      .what = (launches ? reinterpret_cast<std::uintptr_t>(data.kernel) : call.id) ^ offset << 48,
      .sequence = torch_sequence_number(),
      .is_work = issues_work(call.kind),
      .on_autograd_thread = thread.is_autograds};
  const StackId stack = memo_.stack_for(seen, thread.history, [&] {
    return thread.depth == 0 ? place.python : python_.current(thread.open());
  });
  // Without the hook, a backward pass on the caller's own thread would not be known for one.
  if (!thread.is_autograds && std::ranges::any_of(thread.open(), &OpenOperator::is_backward))
    memo_.distrust();
  follow_memo();
  if (hook_ != TorchHook::kAllOperators) thread.last_forward = 0;
  return {place, stack, seen.sequence, thread.is_autograds};
}

void TorchOperators::on_begin(const TorchOperator& started) {
  auto& thread = per_thread<OfThread>();
  if (thread.depth == thread.slots.size() || !is_on_own_stack(started.run)) return;
  const bool is_wrapper = started.name.starts_with(kBackwardWrapper);
  thread.slots[thread.depth] = {
      .run = started.run,
      .named = &log_.named(started.name.substr(is_wrapper ? kBackwardWrapper.size() : 0)),
      .top_frame = python_.top_frame(),
      .start = clock_.now(),
      .is_backward = started.is_backward || is_wrapper,
      .is_wrapper = is_wrapper};
  // Hooks and the callbacks that end a pass, as FSDP's, count with the operator before them.
  if (thread.is_autograds && thread.depth == 0) thread.slots[0].forward = thread.last_forward;
  ++thread.depth;
  if (started.is_backward) {
    thread.is_autograds |= thread.open().back().top_frame == 0;
    link_to_forward(started, thread);
    on_backward(started);
  } else if (started.sequence >= 0) {
    const std::lock_guard lock(mutex_);
    by_forward_operator_.set(forward_key(started), python_.current(thread.open()));
  }
}

void TorchOperators::on_backward(const TorchOperator& started) {
  const std::lock_guard lock(mutex_);
  if (started.sequence >= 0) memo_.note_backward(static_cast<std::uint64_t>(started.sequence));
  follow_memo();
}

// A parameter's gradient is stored by an operator without a number, right after it is computed.
void TorchOperators::link_to_forward(const TorchOperator& started, OfThread& thread) {
  if (started.sequence >= 0) thread.last_forward = by_forward_operator_.get(forward_key(started));
  const std::span<OpenOperator> open = thread.open();
  open.back().forward = thread.last_forward;
  if (open.size() < 2 || !open[open.size() - 2].is_wrapper) return;
  open[open.size() - 2].forward = thread.last_forward;
  open[open.size() - 2].stack = 0;
}

void TorchOperators::on_end(const void* run) {
  auto& thread = per_thread<OfThread>();
  std::size_t depth = thread.depth;
  while (depth > 0 && thread.slots[depth - 1].run != run) --depth;
  if (depth == 0) return;
  thread.depth = depth - 1;
  const OpenOperator& ended = thread.slots[thread.depth];
  const Time now = clock_.now();
  const Time own = now - ended.start - ended.in_callees;
  const std::uint64_t count = ended.is_wrapper ? 0 : 1;
  if (thread.depth > 0) thread.slots[thread.depth - 1].in_callees += now - ended.start;
  if (own >= kLongRun) {
    const std::lock_guard lock(mutex_);
    long_runs_.push_back({ended.named, {ended.start, now, count, own}});
    return;
  }
  ended.named->count.fetch_add(count, std::memory_order_relaxed);
  ended.named->host_time.fetch_add(own, std::memory_order_relaxed);
}

void TorchOperators::drain(Outbox& outbox, const Window& window) {
  const Time now = clock_.now();
  const Time since = std::exchange(last_drained_, now);
  const std::vector<OperatorLog::Runs> measured = log_.drain();
  std::uint64_t runs = 0;
  for (const OperatorLog::Runs& own : measured) runs += own.count;
  const OperatorMemo::Period period = memo_.end_period(now - since, runs);
  if (period.is_typical) log_.note_usual(measured, period.hooked_calls);
  if (period.has_misled) {
    outbox.add_notice(
        "changed-operators",
        "The same lines and kernels had other operators behind them later in the run, "
        "so some operators and lines of the backward pass before that may be wrong.");
  }

  for (const auto& [named, row] : std::exchange(long_runs_, {})) {
    if (window.admits_span(row.start, row.end))
      add_row(outbox, {named, row.count, row.host_time}, row);
  }
  if (!window.admits_span(since, now)) return;
  for (const OperatorLog::Runs& own : measured) add_row(outbox, own, {since, now});
  for (const OperatorLog::Runs& own : log_.estimate(period.unhooked_calls))
    add_row(outbox, own, {.start = since, .end = now, .is_estimate = true});
}

void TorchOperators::add_row(Outbox& outbox, const OperatorLog::Runs& runs, OperatorRuns row) {
  row.count = runs.count;
  row.host_time = runs.host_time;
  row.thread = outbox.known_thread(process_id());
  row.stack = python_.extend(0, *runs.of, CallFrameKind::kOperator);
  if (row.stack != StackTree::kDropped) outbox.rows().operator_runs.push_back(row);
}

}  // namespace warptrace
