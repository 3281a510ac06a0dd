#include "target/stacks/thread_dump.h"

#include <algorithm>
#include <future>
#include <memory>
#include <system_error>

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"
#include "symbols/native/linux/remote_unwinder.h"
#include "target/stacks/linux/proc_files.h"
#include "target/stacks/linux/remote_memory.h"
#include "target/stacks/linux/thread_stop.h"

namespace warptrace {
namespace {

constexpr Time kDumpTimeout = kSecond;
// A thread is stopped only if it was not found blocked in this many tries, a millisecond apart.
constexpr int kBlockedTries = 10;

struct Task {
  std::string folder;
  DumpedThread thread;
  std::vector<Address> frames;
};

ThreadState state_for_dump(const std::string& folder) {
  switch (read_proc_stat(folder).state) {
    case 'Z':
      return ThreadState::kUnspecified;
    case 'T':
    case 't':
      return ThreadState::kBlocked;
    default:
      return state_of_thread(folder).state;
  }
}

std::vector<Task> list_tasks(std::uint32_t pid) {
  std::vector<Task> tasks;
  const std::string parent = concat("/proc/", pid, "/task/");
  for (const std::string& entry : list_directory(parent)) {
    const std::string folder = parent + entry;
    if (const auto id = parse_number<std::uint32_t>(entry)) {
      const std::string name(trim(read_proc_file(folder + "/comm")));
      tasks.push_back({folder, {*id, name, state_for_dump(folder)}});
    }
  }
  std::ranges::sort(tasks, {}, [](const Task& task) { return task.thread.id; });
  return tasks;
}

// Reading a process's memory waits for its mmap lock, which a thread that hangs in a driver may
// hold. So `read` has a thread that can be left behind, and must own all that it uses.
template <class Read, class Result = std::invoke_result_t<Read>>
Result read_by_deadline(Time deadline, Read read) {
  const std::chrono::nanoseconds timeout(deadline - monotonic_time());
  if (timeout.count() <= 0) return {};
  const auto reading = std::make_shared<std::packaged_task<Result()>>(std::move(read));
  std::future<Result> result = reading->get_future();
  start_background_thread("thread dump", [reading] { (*reading)(); });
  return result.wait_for(timeout) == std::future_status::ready ? result.get() : Result{};
}

using SharedModules = std::shared_ptr<const ModuleMap>;

// Through any thread that is alive, which the main one need not be.
SharedModules read_modules(const std::vector<Task>& tasks) {
  for (const Task& task : tasks) {
    const std::string maps = read_proc_file(task.folder + "/maps");
    RemoteMemory memory(task.thread.id);
    if (!maps.empty()) return std::make_shared<ModuleMap>(maps, Memory(memory));
  }
  return nullptr;
}

class TaskUnwinder {
 public:
  TaskUnwinder(SharedModules modules, Time deadline)
      : modules_(std::move(modules)), deadline_(deadline) {}

  void unwind_all(std::vector<Task>& tasks) const {
    const auto is_unwound = [](const Task& task) { return !task.frames.empty(); };
    for (int tries = 0; tries < kBlockedTries && !std::ranges::all_of(tasks, is_unwound); ++tries) {
      if (tries > 0) sleep_for(kMillisecond);
      for (Task& task : tasks) {
        if (!is_unwound(task) && has_time()) unwind_if_blocked(task);
      }
    }
    for (Task& task : tasks) {
      if (!is_unwound(task) && has_time()) unwind_if_running(task);
    }
  }

 private:
  bool has_time() const { return monotonic_time() < deadline_; }

  void unwind_if_blocked(Task& task) const {
    const std::optional<BlockedAt> place = where_thread_is_blocked(task.folder);
    if (!place) return;
    Registers registers;
    registers.values[Registers::kStackPointer] = place->stack_pointer;
    registers.values[Registers::kInstruction] = place->instruction;
    const ThreadState state = state_for_dump(task.folder);
    std::vector<Address> frames = unwind_from(task, registers);
    if (where_thread_is_blocked(task.folder) != place) return;  // its stack changed under us
    task.thread.state = state;
    task.frames = std::move(frames);
  }

  void unwind_if_running(Task& task) const {
    with_thread_stopped(task.folder, task.thread.id, deadline_, [&](const Registers& registers) {
      task.thread.state = ThreadState::kRunning;
      task.frames = unwind_from(task, registers);
    });
  }

  std::vector<Address> unwind_from(const Task& task, const Registers& registers) const {
    return read_by_deadline(deadline_, [id = task.thread.id, modules = modules_, registers] {
      RemoteMemory memory(id);
      return unwind_remote(Memory(memory), *modules, registers);
    });
  }

  SharedModules modules_;
  Time deadline_;
};

Stack name_frames(const std::vector<Address>& frames, const ModuleMap& modules,
                  Symbolizer& symbolizer) {
  Stack stack;
  for (const Address instruction : frames) {
    const ModuleMap::Code& code = *modules.find(instruction);
    const Stack named = symbolizer.frames_at(code.path, instruction - code.base);
    stack.insert(stack.end(), named.begin(), named.end());
  }
  return stack;
}

}  // namespace

std::vector<DumpedThread> dump_threads(std::uint32_t pid, Symbolizer& symbolizer) {
  const Time deadline = monotonic_time() + kDumpTimeout;
  std::vector<Task> tasks = list_tasks(pid);
  SharedModules modules;
  try {
    modules = read_by_deadline(deadline, [tasks] { return read_modules(tasks); });
    if (modules) TaskUnwinder(modules, deadline).unwind_all(tasks);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // We may start no more threads, which leaves the other tasks without stacks.
  }
  std::vector<DumpedThread> threads;
  for (Task& task : tasks) {
    if (modules) task.thread.stack = name_frames(task.frames, *modules, symbolizer);
    threads.push_back(std::move(task.thread));
  }
  return threads;
}

}  // namespace warptrace
