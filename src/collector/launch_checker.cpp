#include "collector/launch_checker.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/library.h"
#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "nvidia/gpu_faults.h"
#include "nvidia/launch_abi.h"
#include "symbols/native/module_symbols.h"
#include "symbols/python/own_interpreter.h"
#include "trace/fault_properties.h"

namespace warptrace {
namespace {

constexpr Time kTimeout = 2 * kSecond;
constexpr Time kKnownSlowTimeout = 5 * kMillisecond;
constexpr std::size_t kMaxSuspects = 32;

// What this thread is in the middle of.
thread_local bool is_checking = false;
thread_local bool has_turn = false;
thread_local std::uint32_t runtime_correlation = 0;
thread_local std::uint32_t launch_correlation = 0;  // 0 unless a launch is to be checked

bool launches(const CallCatalog::Entry& call) { return launches_kernels(call.kind); }

// "" for a graph.
const char* kernel_of(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  return call.kind != CallKind::kGraphLaunch && data.kernel != nullptr ? data.kernel : "";
}

// The runtime launches through these too.
std::optional<void*> stream_of(const CallCatalog::Entry& call, const void* arguments) {
  void* stream = nullptr;
  if (call.name == "cuLaunchKernel" || call.name == "cuLaunchCooperativeKernel") {
    stream = static_cast<const cuda::LaunchArguments*>(arguments)->stream;
  } else if (call.name == "cuLaunchKernelEx") {
    const cuda::LaunchConfig* config = *static_cast<const cuda::LaunchConfig* const*>(arguments);
    if (config == nullptr) return std::nullopt;
    stream = config->stream;
  } else if (call.name == "cuGraphLaunch") {
    stream = static_cast<const cuda::GraphLaunchArguments*>(arguments)->stream;
  } else {
    return std::nullopt;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): so CUDA defines it
  return stream == nullptr && call.is_per_thread ? reinterpret_cast<void*>(cupti::kPerThreadStream)
                                                 : stream;
}

Stack describe_stack(const ModuleSymbols& symbols, const std::vector<ReturnAddress>& addresses) {
  Stack stack;
  for (const ReturnAddress& address : addresses) {
    // The call is before the place that it returns to, which may be on the next line.
    for (StackFrame& frame : symbols.frames_at(address.value - 1)) {
      frame.module = file_name(module_at(address.value).path);
      stack.push_back(std::move(frame));
    }
  }
  return stack;
}

// The stack log tells the user of a Python that cannot be read.
Stack own_python_stack() {
  try {
    const auto interpreter = python::OwnInterpreter::find();
    return interpreter ? interpreter->stack() : Stack();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

LaunchChecker::LaunchChecker(RangeLog& ranges, const TraceClock& clock,
                             std::function<void()> save_now)
    : ranges_(ranges), clock_(clock), save_now_(std::move(save_now)) {
  const Library driver(kWindows ? "nvcuda.dll" : "libcuda.so.1");
  if (!driver.bind(query_stream_, "cuStreamQuery") ||
      !driver.bind(synchronize_stream_, "cuStreamSynchronize") ||
      !driver.bind(is_capturing_, "cuStreamIsCapturing") ||
      !driver.bind(exchange_capture_mode_, "cuThreadExchangeStreamCaptureMode"))
    throw Error("this driver cannot check launches", "Update it.");
}

bool LaunchChecker::is_about(const CallCatalog::Entry& call) {
  return call.kind != CallKind::kOther;
}

void LaunchChecker::on_call(const CallCatalog::Entry& call, const cupti::CallbackData& data) {
  if (is_checking) return;
  is_checking = true;
  const bool is_entry = data.site == cupti::kApiEnter;
  if (call.domain == cupti::Domain::kRuntime && launches(call))
    runtime_correlation = is_entry ? data.correlation : 0;
  if (const std::optional<void*> stream = stream_of(call, data.arguments))
    is_entry ? before_launch(call, data, *stream) : after_launch(call, data, *stream);
  if (!is_entry && cuda::find_gpu_fault(*data.result) != nullptr)
    report(*data.result, call.name, 0);
  is_checking = false;
}

void LaunchChecker::before_launch(const CallCatalog::Entry& call, const cupti::CallbackData& data,
                                  void* stream) {
  launch_correlation = 0;
  int capture = 0;
  if (has_faulted_ || data.context == nullptr || is_capturing_(stream, &capture) != 0 ||
      capture != 0)
    return;
  Launch launch{.correlation = runtime_correlation != 0 ? runtime_correlation : data.correlation,
                .tid = thread_id(),
                .context = data.context,
                .stream = stream,
                .kernel = kernel_of(call, data),
                .ranges = join(ranges_.open_on(thread_id()), "\n"),
                .stack = unwind(__builtin_frame_address(0))};
  launch_correlation = launch.correlation;

  const Time deadline = monotonic_time() + 2 * kTimeout;
  while (!(has_turn = !is_launching_.exchange(true)) && monotonic_time() < deadline)
    sleep_for(20 * kMicrosecond);
  const std::lock_guard lock(mutex_);
  if (suspects_.size() == kMaxSuspects) suspects_.pop_front();
  suspects_.push_back(std::move(launch));
}

void LaunchChecker::after_launch(const CallCatalog::Entry& call, const cupti::CallbackData& data,
                                 void* stream) {
  const std::uint32_t correlation = std::exchange(launch_correlation, 0);
  if (correlation == 0) return;
  const std::string kernel = kernel_of(call, data);
  const auto is_beside = [&](const Launch& other) {
    const bool is_threads_own = reinterpret_cast<std::uintptr_t>(stream) == cupti::kPerThreadStream;
    return other.context == data.context && other.stream == stream &&
           (!is_threads_own || other.tid == thread_id());
  };

  std::unique_lock lock(mutex_);
  if (*data.result != 0) {
    suspects_.remove_if([&](const Launch& launch) { return launch.correlation == correlation; });
  } else {
    // Behind a kernel that is still running, a wait would be for that one.
    const bool is_queued = std::ranges::count_if(suspects_, is_beside) > 1;
    const bool is_slow = is_queued || slow_kernels_.contains(kernel);
    lock.unlock();
    const int result = wait_for(stream, is_slow ? kKnownSlowTimeout : kTimeout);
    if (cuda::find_gpu_fault(static_cast<std::uint32_t>(result)) != nullptr)
      report(static_cast<std::uint32_t>(result), call.name, correlation);
    lock.lock();
    if (result == 0) suspects_.remove_if(is_beside);
    if (result == cuda::kErrorNotReady && !is_slow) slow_kernels_.insert(kernel);
  }
  if (std::exchange(has_turn, false)) is_launching_ = false;
}

int LaunchChecker::wait_for(void* stream, Time timeout) const {
  // Else a query would spoil any capture that is under way on another stream.
  int mode = cuda::kCaptureModeRelaxed;
  exchange_capture_mode_(&mode);
  const Time start = monotonic_time();
  int result = query_stream_(stream);
  for (Time waited = 0; result == cuda::kErrorNotReady && waited < timeout;
       waited = monotonic_time() - start) {
    if (waited > kMillisecond) sleep_for(std::min(waited / 8, kMillisecond));
    result = query_stream_(stream);
  }
  // This is when the driver prints a failed assert.
  if (cuda::find_gpu_fault(static_cast<std::uint32_t>(result)) != nullptr)
    synchronize_stream_(stream);
  exchange_capture_mode_(&mode);
  return result;
}

void LaunchChecker::report(std::uint32_t error, std::string_view call,
                           std::uint32_t current_launch) {
  const std::lock_guard only_one(reporting_);
  if (has_faulted_.exchange(true)) return;
  {
    const std::lock_guard lock(mutex_);
    const auto add = [this](std::string_view key, auto suffix, const auto& value) {
      properties_.emplace_back(concat(key, suffix), concat(value));
    };
    add(property::kFaultError, "", error);
    add(property::kFaultTime, "", clock_.now());
    add(property::kFaultCall, "", call);
    const ModuleSymbols symbols;
    for (const Launch& launch : suspects_) {
      add(property::kSuspectKernel, launch.correlation, launch.kernel);
      add(property::kSuspectRanges, launch.correlation, launch.ranges);
      add(property::kSuspectStack, launch.correlation,
          stack_to_text(describe_stack(symbols, launch.stack)));
    }
    if (current_launch != 0)
      add(property::kSuspectPython, current_launch, stack_to_text(own_python_stack()));
  }
  save_now_();
}

void LaunchChecker::drain(Outbox& outbox) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, value] : std::exchange(properties_, {})) outbox.add_property(key, value);
}

}  // namespace warptrace
