#include "collector/stacks/stack_log.h"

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
  unhook_torch();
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
  // The driver's part of a runtime call has that call's id.
  if (by_correlation_.get(data.correlation) != 0) return;
  std::unique_lock lock(mutex_);
  StackId stack = python_stack();
  if (native_ && is_worth_unwinding(call, data)) stack = native_->extend(tree_, stack, lock);
  by_correlation_.set(data.correlation, counting_drops(stack));
}

StackId StackLog::stack_of_new_graph_node() {
  std::unique_lock lock(mutex_);
  const StackId stack = python_stack();
  const bool unwinds = native_ && (!has_python_ || settings_.wants_every_native_stack());
  return counting_drops(unwinds ? native_->extend(tree_, stack, lock) : stack);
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

StackId StackLog::counting_drops(StackId stack) {
  if (stack != StackTree::kDropped) return stack;
  ++dropped_;
  return 0;
}

// The frames beneath an operator stand still while it runs, so they are read once for all of it.
StackId StackLog::python_stack() {
  if (!python_) return 0;
  const std::span<OpenOperator> open = own_operators().open();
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
  return tree_.extend(stack, {code, static_cast<std::uint32_t>(frame.offset)}, [&] {
    return definition_of(version == 0 || read() ? reader.describe(code_, frame.offset)
                                                : std::nullopt);
  });
}

StackId StackLog::extend(StackId stack, const OperatorLog::Operator& named, CallFrameKind kind) {
  return tree_.extend(stack, {reinterpret_cast<std::uintptr_t>(&named), 0, kind}, [&] {
    return std::vector<StackTree::Definition>{{.function = named.name}};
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
    link_to_forward(started, thread);
  } else if (started.sequence >= 0) {
    const std::lock_guard lock(mutex_);
    by_forward_operator_.set(forward_key(started), python_stack());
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
  const bool is_admitted = window_.admits_span(since, now);
  const Index thread = python_ ? outbox.known_thread(process_id()) : 0;
  const std::lock_guard lock(mutex_);
  operators_.drain([&](const OperatorLog::Operator& named, std::uint64_t count, Time host_time) {
    const StackId stack = is_admitted ? extend(0, named, CallFrameKind::kOperator) : 0;
    if (stack != 0 && stack != StackTree::kDropped)
      outbox.rows().operator_runs.push_back({since, now, count, host_time, thread, stack});
  });
  tree_.drain(outbox);
}

}  // namespace warptrace
