#include "target/stacks/linux/python_process.h"

#include <ranges>
#include <utility>

#include "base/platform.h"
#include "base/text.h"
#include "target/stacks/linux/proc_files.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxThreads = 1024;
constexpr std::size_t kMaxCodes = 8192;
constexpr Time kLongLived = kSecond;

// Where glibc keeps a thread's id, from its pthread_t. A wrong id is not one of the process's.
constexpr Address kTidInPthread = kAarch64 ? 208 : 720;

}  // namespace

std::vector<ThreadLook> PythonProcess::look(const TraceClock& clock) {
  const python::Layout& layout = reader_.layout();
  remote_.forget();
  rested_ = std::exchange(resting_, {});
  Address interpreter = 0;
  is_there_ = memory_.read(python_.runtime.state + layout.runtime.first_interpreter, &interpreter,
                           sizeof interpreter);
  std::vector<Address> threads;
  for (Address thread =
           interpreter == 0 ? 0 : memory_.value(interpreter + layout.interpreter.first_thread);
       thread != 0 && threads.size() < kMaxThreads;
       thread = memory_.value(thread + layout.thread.next))
    threads.push_back(thread);

  std::vector<ThreadLook> looks;
  for (const Address thread : threads) {
    ThreadLook look{.tid = tid_of(thread), .time = clock.now()};
    if (reader_.top_frame(thread) != 0 && look_at(interpreter, thread, look))
      looks.push_back(std::move(look));
  }
  return looks;
}

std::uint32_t PythonProcess::tid_of(Address thread) const {
  const auto& at = reader_.layout().thread;
  return memory_.value<std::uint32_t>(at.tid != python::kAbsent
                                          ? thread + at.tid
                                          : memory_.value(thread + at.pthread) + kTidInPthread);
}

bool PythonProcess::look_at(Address interpreter, Address thread, ThreadLook& look) {
  const std::string task = concat("/proc/", pid_, "/task/", look.tid);
  const auto before = rested_.find(look.tid);
  std::string turns = turns_of_thread(task);
  look.knows_if_it_ran = !turns.empty();
  look.has_not_run = !turns.empty() && before != rested_.end() && before->second.turns == turns;
  if (look.has_not_run) {
    look.state = before->second.state;
  } else {
    remote_.forget();
    look.state = state_of(interpreter, thread, task);
    if (look.state == ThreadState::kUnspecified || !read_lines(thread, look)) return false;
  }
  if (look.state != ThreadState::kRunning && look.state != ThreadState::kCollectingGarbage)
    resting_[look.tid] = {std::move(turns), look.state};
  return true;
}

ThreadState PythonProcess::state_of(Address interpreter, Address thread,
                                    const std::string& task) const {
  const python::Layout& at = reader_.layout();
  const auto [state, lock] = state_of_thread(task);
  // The GIL lies inside _PyRuntime, and the locks that a program makes do not.
  if (state == ThreadState::kBlockedOnLock && lock - python_.runtime.state < python_.state_size)
    return ThreadState::kWaitingForGil;
  if (state != ThreadState::kRunning || at.interpreter.is_collecting == python::kAbsent ||
      memory_.value<std::int32_t>(interpreter + at.interpreter.is_collecting) != 1)
    return state;
  Address holder = thread;  // without a GIL, the collector stops all other threads
  if (at.runtime.gil_holder != python::kAbsent)
    holder = memory_.value(python_.runtime.state + at.runtime.gil_holder);
  if (at.interpreter.gil_holder != python::kAbsent)
    holder = memory_.value(interpreter + at.interpreter.gil_holder);
  return holder == thread ? ThreadState::kCollectingGarbage : state;
}

bool PythonProcess::read_lines(Address thread, ThreadLook& look) {
  std::vector<python::RawFrame> frames;
  const python::Reader::End end = reader_.walk(reader_.top_frame(thread), 0, frames);
  if (end == python::Reader::End::kTorn) return false;
  look.is_cut = end == python::Reader::End::kTooDeep;
  for (const python::RawFrame& raw : std::views::reverse(frames)) {
    const KnownCode* known = code_at(raw.code, look.time);
    if (known == nullptr) return false;
    std::optional<StackFrame> frame = reader_.describe(known->code, raw.offset);
    if (frame && frame->line == 0) return false;  // the frame changed while it was read
    if (frame) look.lines.push_back({known->hash, *std::move(frame)});
  }
  return !look.lines.empty();
}

// Before 3.12, code that is made and freed in a loop can have the outline of its forerunner. So it
// is read anew each time, until it has stayed the same for a while.
const PythonProcess::KnownCode* PythonProcess::code_at(Address address, Time now) {
  if (codes_.size() == kMaxCodes) codes_.clear();
  KnownCode& known = codes_[address];
  const std::uint64_t outline = reader_.outline_of(address);
  if (known.is_lasting && known.outline == outline) return &known;
  known.is_lasting = false;
  if (!reader_.read_code(address, known.code)) return nullptr;
  const std::uint64_t hash = known.code.hash();
  if (known.hash != hash || known.outline != outline) known.since = now;
  known.hash = hash;
  known.outline = outline;
  known.is_lasting = reader_.version_of(address) != 0 || now - known.since > kLongLived;
  return &known;
}

}  // namespace warptrace
