#include "collector/stacks/stack_log.h"

#include "base/error.h"
#include "collector/per_thread.h"
#include "trace/stacks/python_frames.h"

namespace warptrace {
namespace {

struct LastCall {
  std::uint32_t correlation;
  StackId stack;  // 0 once it has ended, in a program that captures graphs
};

}  // namespace

StackLog::StackLog(const CaptureSettings& settings, const Window& window)
    : settings_(settings), window_(window) {
  if (settings.calls == CallDetail::kNoCalls) return;
  if (settings.stacks == StackDetail::kNoStacks) return;
  const LoadedModule python = find_python();
  if (settings.stacks == StackDetail::kDefault || settings.wants_every_native_stack())
    native_ =
        std::make_unique<NativeStacks>(settings.clock, settings.wants_every_native_stack(), python);
  awaits_torch_ = torch_ != nullptr;
  find_torch();
  if (!kWindows) follow_tensors();
}

LoadedModule StackLog::find_python() {
  try {
    const std::optional<python::OwnInterpreter> interpreter = python::OwnInterpreter::find();
    has_python_ = interpreter.has_value();
    if (!interpreter || !settings_.wants_python_stacks()) return {};
    python_ = std::make_unique<PythonStacks>(*interpreter, tree_);
    if (!kWindows) torch_ = std::make_unique<TorchOperators>(*python_, mutex_, settings_.clock);
    return interpreter->module();
  } catch (const Error& error) {
    has_python_ = true;
    if (settings_.wants_python_stacks()) refusals_.push_back(no_python_stacks(error));
    return {};
  }
}

// Only a program in Python is waited for: any other has libtorch from its start.
void StackLog::follow_tensors() {
  TensorLog::NativeStack native;
  if (native_ && !has_python_)
    native = [this](std::unique_lock<std::mutex>& lock) { return native_->extend(tree_, 0, lock); };
  tensors_ = std::make_unique<TensorLog>(mutex_, settings_.clock, python_.get(), native);
  awaits_allocator_ = !tensors_->start() && has_python_;
}

// It may be imported after CUDA has started.
void StackLog::find_torch() {
  try {
    awaits_torch_ = awaits_torch_ && !torch_->start();
  } catch (const Error& error) {
    awaits_torch_ = false;
    refusals_.push_back("Operators and the lines of the backward pass were not recorded: " +
                        error.with_fix());
  }
}

void StackLog::stop() {
  awaits_torch_ = awaits_allocator_ = false;
  TensorLog::abandon();
  const std::lock_guard lock(mutex_);
  if (torch_) torch_->stop();
}

bool StackLog::is_about(const CallCatalog::Entry& call) const {
  return (python_ || native_) && call.is_recorded && call.is_essential();
}

void StackLog::on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  auto& last_call = per_thread<LastCall>();
  if (data.site != cupti::kApiEnter) {
    last_call.stack = 0;
    return;
  }
  // The driver's part of a runtime call has that call's id.
  if (std::exchange(last_call.correlation, data.correlation) == data.correlation) return;
  if (call.kind == CallKind::kBeginCapture) has_captured_ = true;
  std::unique_lock lock(mutex_);
  CallOrigin origin = origin_of(call, data);
  if (native_ && is_worth_unwinding(call, data))
    origin.stack = native_->extend(tree_, origin.stack, lock);
  if (origin.stack == StackTree::kDropped) ++dropped_;
  if (tensors_ && has_python_ && issues_work(call.kind)) tensors_->on_work(origin);
  lock.unlock();  // first, or it would wait for the next store to reach memory
  last_call.stack = origin.stack == StackTree::kDropped ? 0 : origin.stack;
  by_correlation_.set(data.correlation, last_call.stack);
}

CallOrigin StackLog::origin_of(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  if (!python_) return {};
  if (torch_ && torch_->has_started()) return torch_->origin_of(call, data);
  const CallOrigin::Place place = python_->place();
  return {.place = place, .stack = place.python};
}

// A node that is not captured from a call is added by hand, or is a copy in the making.
StackId StackLog::stack_of_new_graph_node() {
  if (const StackId open = per_thread<LastCall>().stack; has_captured_ && open != 0) return open;
  std::unique_lock lock(mutex_);
  StackId stack = python_ ? python_->place().python : 0;
  if (native_ && (!has_python_ || !settings_.wants_python_stacks()))
    stack = native_->extend(tree_, stack, lock);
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

StackId StackLog::stack_of_call(std::uint32_t correlation) {
  const StackId stack = by_correlation_.get(correlation);
  if (stack == 0 && by_correlation_.was_overwritten(correlation)) ++dropped_;
  return stack;
}

void StackLog::drain(Outbox& outbox, bool is_last) {
  find_torch();
  awaits_allocator_ = awaits_allocator_ && !tensors_->start();
  for (const std::string& refusal : std::exchange(refusals_, {}))
    outbox.add_notice(kNoStacksNotice, refusal);
  count_dropped_stacks(outbox, dropped_.exchange(0));

  std::unique_lock lock(mutex_);
  if (torch_ && torch_->has_started()) torch_->drain(outbox, window_);
  tree_.drain(outbox);
  if (!tensors_) return;
  tensors_->take(tensor_events_, is_last);
  outbox.count_dropped(tensors_->take_dropped());
  lock.unlock();
  tensor_rows_.add(tensor_events_, outbox);
}

}  // namespace warptrace
