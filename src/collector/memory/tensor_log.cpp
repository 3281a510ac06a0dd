#include "collector/memory/tensor_log.h"

#include <algorithm>
#include <atomic>

#include "base/prefetch.h"
#include "base/system.h"
#include "collector/guard.h"
#include "collector/per_thread.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxWaitingEvents = std::size_t{1} << 19;
constexpr Time kLongestWaitForLaunch = 50 * kMillisecond;

std::atomic<TensorLog*> listening_log = nullptr;

}  // namespace

struct TensorLog::OfThread {
  std::uint32_t id;
  bool awaits_launch;
  std::uint64_t first_waiting;  // the number of its first allocation from this place
  CallOrigin::Place place;
  CallOrigin last_work;
  bool was_for_autograd;
};

void TensorLog::abandon() { listening_log = nullptr; }

bool TensorLog::start() {
  listening_log = this;
  return hook_torch_allocator([](const AllocatorEvent& event) {
    if (TensorLog* self = listening_log) guarded([&] { self->on_event(event); });
  });
}

void TensorLog::on_event(const AllocatorEvent& event) {
  // What Python frees as it shuts down was live when the script ended.
  if (event.bytes < 0 && python_ != nullptr && python_->is_ending()) return;
  auto& thread = per_thread<OfThread>();
  if (thread.id == 0) thread.id = thread_id();
  std::unique_lock lock(mutex_);
  if (events_.size() >= kMaxWaitingEvents) {
    ++dropped_;
    return;
  }
  const StackId stack = event.bytes > 0 ? find_stack(event, thread, lock) : 0;
  const bool awaits_launch = event.bytes > 0 && event.address != 0 && !native_;
  if (awaits_launch && !std::exchange(thread.awaits_launch, true))
    thread.first_waiting = taken_ + events_.size();
  events_.push_back({event, clock_.now(), thread.id, stack, awaits_launch});
  // The collector's thread read that memory last.
  if (events_.size() + 2 < events_.capacity()) prefetch_for_writing(&events_.back() + 2);
}

StackId TensorLog::find_stack(const AllocatorEvent& event, OfThread& thread,
                              std::unique_lock<std::mutex>& lock) {
  if (native_) return native_(lock);
  const CallOrigin::Place place = python_ != nullptr ? python_->place() : CallOrigin::Place();
  const bool is_backward = thread.last_work.is_on_autograd_thread;
  if (std::exchange(thread.place, place) != place && !is_backward) thread.awaits_launch = false;
  // No launch follows a failure. Autograd's thread has no frames, so its last launch has to do.
  return event.address == 0 && (is_backward || place.python == 0) ? thread.last_work.stack
                                                                  : place.python;
}

void TensorLog::on_work(const CallOrigin& call) {
  auto& thread = per_thread<OfThread>();
  // Autograd makes its node before the first of an operator's kernels.
  thread.was_for_autograd = call.sequence != thread.last_work.sequence ||
                            (thread.was_for_autograd && call.place == thread.last_work.place);
  thread.last_work = call;
  if (!std::exchange(thread.awaits_launch, false)) return;
  const bool is_theirs = call.place == thread.place || call.is_on_autograd_thread;
  for (TensorEvent& event :
       std::span(events_).subspan(std::max(thread.first_waiting, taken_) - taken_)) {
    if (event.tid != thread.id || !std::exchange(event.awaits_launch, false)) continue;
    event.is_for_autograd = thread.was_for_autograd;
    if (is_theirs) event.stack = call.stack;
  }
}

void TensorLog::take(std::vector<TensorEvent>& events, bool is_last) {
  events.clear();
  events.swap(events_);  // both keep their memory, which spares the program the page faults
  const Time recent = is_last ? kForever : clock_.now() - kLongestWaitForLaunch;
  const auto left = std::find_if(std::ranges::lower_bound(events, recent, {}, &TensorEvent::time),
                                 events.end(), std::mem_fn(&TensorEvent::awaits_launch));
  events_.assign(left, events.end());
  events.erase(left, events.end());
  taken_ += events.size();
}

}  // namespace warptrace
