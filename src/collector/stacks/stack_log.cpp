#include "collector/stacks/stack_log.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "collector/guard.h"
#include "trace/stacks/python_frames.h"

namespace warptrace {
namespace {

std::atomic<StackLog*> listening = nullptr;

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

struct StackLog::OpenOperator {
  const void* run;
  OperatorLog::Operator* named;
  Address top_frame;  // of Python, when it began
  Time start;
  Time in_callees;
  StackId stack;    // 0 until something inside needs it
  StackId forward;  // of a backward operator, if it is known
  bool is_backward;
  bool is_wrapper;
};

struct StackLog::ThreadOperators {
  std::array<OpenOperator, 32> slots;
  std::size_t depth;
  StackId last_forward;
  bool is_autograds;
  OperatorMemo::History history;
  StackId of_open_call;

  std::span<OpenOperator> open() { return {slots.data(), depth}; }
};

StackLog::ThreadOperators& StackLog::own_operators() {
  static thread_local ThreadOperators operators{};
  return operators;
}

StackLog::StackLog(const CaptureSettings& settings, const Window& window)
    : settings_(settings), window_(window) {
  if (settings.calls == CallDetail::kNoCalls) return;
  if (settings.wants_python_stacks()) find_python();
  if (settings.stacks == StackDetail::kDefault || settings.wants_every_native_stack()) {
    native_.emplace(settings.clock, settings.wants_every_native_stack(),
                    python_ ? python_->module() : LoadedModule());
  }
  listening = this;
  awaits_torch_ = python_.has_value() && !kWindows;
  find_torch();
}

void StackLog::abandon() { listening = nullptr; }

void StackLog::stop() {
  awaits_torch_ = false;
  const std::lock_guard lock(mutex_);
  has_stopped_ = true;
  follow_memo();
}

// Mostly for the program's threads: ours could hold PyTorch's lock just as one of them forks.
void StackLog::follow_memo() {
  const bool wants_hook = memo_.wants_hook() && !has_stopped_;
  if (has_torch_ && std::exchange(is_hooked_, wants_hook) != wants_hook)
    switch_torch_hook(wants_hook);
}

void StackLog::find_python() {
  try {
    python_ = python::OwnInterpreter::find();
    has_python_ = python_.has_value();
  } catch (const Error& error) {
    has_python_ = true;
    refusals_.push_back(no_python_stacks(error));
  }
}

// It may be imported after CUDA has started.
void StackLog::find_torch() {
  if (!awaits_torch_) return;
  constexpr TorchListener kListener = {
      .begins =
          [](const TorchOperator& started) {
            if (StackLog* log = listening) guarded([&] { log->on_operator_begins(started); });
          },
      .ends =
          [](const void* run) {
            if (StackLog* log = listening) log->on_operator_ends(run);
          }};
  try {
    awaits_torch_ = !hook_torch(kListener);
    const std::lock_guard lock(mutex_);
    has_torch_ = !awaits_torch_;
  } catch (const Error& error) {
    awaits_torch_ = false;
    refusals_.push_back("Operators and the lines of the backward pass were not recorded: " +
                        error.with_fix());
  }
}

bool StackLog::is_about(const CallCatalog::Entry& call) const {
  return (python_ || native_) && call.is_recorded && call.is_essential();
}

void StackLog::on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  if (data.site != cupti::kApiEnter) {
    own_operators().of_open_call = 0;
    return;
  }
  // The driver's part of a runtime call has that call's id.
  if (by_correlation_.get(data.correlation) != 0) return;
  std::unique_lock lock(mutex_);
  StackId stack = has_torch_ ? stack_with_operators(call, data) : python_stack({});
  if (native_ && is_worth_unwinding(call, data)) stack = native_->extend(tree_, stack, lock);
  if (stack == StackTree::kDropped) ++dropped_;
  own_operators().of_open_call = stack == StackTree::kDropped ? 0 : stack;
  by_correlation_.set(data.correlation, own_operators().of_open_call);
}

StackId StackLog::stack_with_operators(const CallCatalog::Entry& call,
                                       const cupti::CallbackData& data) {
  ThreadOperators& thread = own_operators();
  const bool launches = call.kind == CallKind::kKernelLaunch;
  const StackId python = python_stack({});
  const std::uint64_t offset = frames_.empty() ? 0 : static_cast<std::uint32_t>(frames_[0].offset);
  const OperatorMemo::Call seen{
      .python = python,
      .what = (launches ? reinterpret_cast<std::uintptr_t>(data.kernel) : call.id) ^ offset << 48,
      .sequence = torch_sequence_number(),
      .is_work = launches || call.kind == CallKind::kGraphLaunch || call.kind == CallKind::kCopy ||
                 call.kind == CallKind::kMemset,
      .on_autograd_thread = thread.is_autograds};
  const StackId stack = memo_.stack_for(seen, thread.history, [&] {
    return thread.depth == 0 ? seen.python : python_stack(thread.open());
  });
  // Without the hook, a backward pass on the caller's own thread would not be known for one.
  if (!thread.is_autograds && std::ranges::any_of(thread.open(), &OpenOperator::is_backward))
    memo_.distrust();
  follow_memo();
  return stack;
}

// A node that is not captured from a call is added by hand, or is a copy in the making.
StackId StackLog::stack_of_new_graph_node() {
  if (const StackId captured = own_operators().of_open_call) return captured;
  std::unique_lock lock(mutex_);
  StackId stack = python_stack({});
  if (native_ && !has_python_) stack = native_->extend(tree_, stack, lock);
  return stack == StackTree::kDropped ? 0 : stack;
}

// Under Python, native stacks are deep and many, and name none of the user's lines.
bool StackLog::is_worth_unwinding(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  constexpr std::size_t kMaxKernels = 4096;
  if (!has_python_ || settings_.wants_every_native_stack()) return true;
  if (call.kind == CallKind::kKernelLaunch)
    return launched_kernels_.size() < kMaxKernels && launched_kernels_.insert(data.kernel).second;
  return call.kind == CallKind::kWait || call.kind == CallKind::kAllocate ||
         call.kind == CallKind::kFree;
}

// The frames beneath an operator stand still while it runs, so they are read once for all of it.
StackId StackLog::python_stack(std::span<OpenOperator> open) {
  if (!python_) return 0;
  std::size_t next = open.size();
  while (next > 0 && open[next - 1].stack == 0 && open[next - 1].forward == 0) --next;
  StackId stack = 0;
  if (next > 0) {
    OpenOperator& base = open[next - 1];
    if (base.stack == 0) base.stack = extend(base.forward, *base.named, CallFrameKind::kBackward);
    stack = base.stack;
  }

  frames_.clear();
  const Address stop = next > 0 ? open[next - 1].top_frame : 0;
  const python::Reader::End end = python_->reader().walk(python_->top_frame(), stop, frames_);
  if (end == python::Reader::End::kTorn) return StackTree::kDropped;
  if (end == python::Reader::End::kAtRoot) stack = 0;
  if (end == python::Reader::End::kTooDeep) stack = root_of_cut_stack(tree_);

  const auto add_operators = [&](const auto& is_due) {
    for (; next < open.size() && is_due(open[next]); ++next) {
      OpenOperator& inner = open[next];
      if (inner.is_wrapper && next + 1 < open.size() && open[next + 1].is_backward) continue;
      stack = inner.stack = extend(stack, *inner.named,
                                   inner.is_backward ? CallFrameKind::kBackward : CallFrameKind::kOperator);
    }
  };
  Address passed = stop;
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); passed = frame++->address) {
    add_operators([passed](const OpenOperator& inner) { return inner.top_frame == passed; });
    stack = extend(stack, *frame);
  }
  add_operators([](const OpenOperator& /*inner*/) { return true; });
  return stack;
}

// A code object's address passes to another once it is freed, so that alone does not name it.
StackId StackLog::extend(StackId stack, const python::RawFrame& frame) {
  const python::Reader& reader = python_->reader();
  const std::uint64_t version = reader.version_of(frame.code);
  const auto read = [&] { return !python_->is_ending() && reader.read_code(frame.code, code_); };
  if (version == 0 && !read()) return StackTree::kDropped;
  const std::uint64_t code = version == 0 ? code_.hash() : frame.code ^ version * 0x9E3779B97F4A7C15;
  // A call's offset changes as the interpreter specialises it, so a frame goes by its line.
  const StackTree::Key at_offset{~code, static_cast<std::uint32_t>(frame.offset)};
  return tree_.find_or(stack, at_offset, [&] {
    if (version != 0 && !read()) return StackTree::kDropped;
    const std::optional<StackFrame> line = reader.describe(code_, frame.offset);
    return line ? extend_by_line(tree_, stack, code_.hash(), *line) : stack;
  });
}

StackId StackLog::extend(StackId stack, const OperatorLog::Operator& named, CallFrameKind kind) {
  return tree_.extend(stack, {reinterpret_cast<std::uintptr_t>(&named), 0, kind}, [&] {
    return StackTree::Definition{.function = named.name};
  });
}

void StackLog::on_operator_begins(const TorchOperator& started) {
  ThreadOperators& thread = own_operators();
  if (thread.depth == thread.slots.size() || !is_on_own_stack(started.run)) return;
  const bool is_wrapper = started.name.starts_with(kBackwardWrapper);
  thread.slots[thread.depth] = {
      .run = started.run,
      .named = &operators_.named(started.name.substr(is_wrapper ? kBackwardWrapper.size() : 0)),
      .top_frame = python_->top_frame(),
      .start = settings_.clock.now(),
      .is_backward = started.is_backward || is_wrapper,
      .is_wrapper = is_wrapper};
  ++thread.depth;
  if (started.is_backward) {
    thread.is_autograds |= thread.open().back().top_frame == 0;
    link_to_forward(started, thread);
  } else if (started.sequence >= 0) {
    const std::lock_guard lock(mutex_);
    by_forward_operator_.set(forward_key(started), python_stack(thread.open()));
  }
}

// A parameter's gradient is stored by an operator without a number, right after it is computed.
void StackLog::link_to_forward(const TorchOperator& started, ThreadOperators& thread) {
  if (started.sequence >= 0) thread.last_forward = by_forward_operator_.get(forward_key(started));
  const std::span<OpenOperator> open = thread.open();
  open.back().forward = thread.last_forward;
  if (open.size() < 2 || !open[open.size() - 2].is_wrapper) return;
  open[open.size() - 2].forward = thread.last_forward;
  open[open.size() - 2].stack = 0;
}

void StackLog::on_operator_ends(const void* run) {
  ThreadOperators& thread = own_operators();
  std::size_t depth = thread.depth;
  while (depth > 0 && thread.slots[depth - 1].run != run) --depth;
  if (depth == 0) return;
  thread.depth = depth - 1;
  const OpenOperator& ended = thread.slots[thread.depth];
  const Time length = settings_.clock.now() - ended.start;
  if (thread.depth > 0) thread.slots[thread.depth - 1].in_callees += length;
  if (!ended.is_wrapper) ended.named->count.fetch_add(1, std::memory_order_relaxed);
  ended.named->host_time.fetch_add(length - ended.in_callees, std::memory_order_relaxed);
}

StackId StackLog::stack_of_call(std::uint32_t correlation) {
  const StackId stack = by_correlation_.get(correlation);
  if (stack == 0 && by_correlation_.was_overwritten(correlation)) ++dropped_;
  return stack;
}

void StackLog::drain(Outbox& outbox) {
  find_torch();
  for (const std::string& refusal : std::exchange(refusals_, {}))
    outbox.add_notice(kNoStacksNotice, refusal);
  count_dropped_stacks(outbox, dropped_.exchange(0));

  const Time now = settings_.clock.now();
  const Time since = std::exchange(last_drained_, now);
  const std::vector<OperatorLog::Runs> measured = operators_.drain();
  std::uint64_t runs = 0;
  for (const OperatorLog::Runs& own : measured) runs += own.count;
  const Index thread = python_ ? outbox.known_thread(process_id()) : 0;

  const std::lock_guard lock(mutex_);
  const OperatorMemo::Period period = memo_.end_period(now - since, runs);
  if (period.hooked_calls > 0) operators_.note_usual(measured, period.hooked_calls);
  if (window_.admits_span(since, now)) {
    add_runs(outbox, measured, {.start = since, .end = now, .thread = thread});
    add_runs(outbox, operators_.estimate(period.unhooked_calls),
             {.start = since, .end = now, .thread = thread, .is_estimate = true});
  }
  tree_.drain(outbox);
}

void StackLog::add_runs(Outbox& outbox, const std::vector<OperatorLog::Runs>& runs,
                        OperatorRuns row) {
  for (const auto& [named, count, host_time] : runs) {
    row.count = count;
    row.host_time = host_time;
    row.stack = extend(0, *named, CallFrameKind::kOperator);
    if (row.stack != StackTree::kDropped) outbox.rows().operator_runs.push_back(row);
  }
}

}  // namespace warptrace
