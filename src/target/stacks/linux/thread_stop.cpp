#include "target/stacks/linux/thread_stop.h"

#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <future>
#include <optional>

#include "base/system.h"
#include "target/stacks/linux/proc_files.h"

// The kernel's header, since glibc 2.17's lacks some of it.
#include <linux/ptrace.h>

namespace warptrace {

#ifdef __x86_64__
namespace {

constexpr Time kStopPollPeriod = 50 * kMicrosecond;

template <class Data = long>
bool ptrace_request(long request, std::uint32_t id, Data data = 0) {
  return syscall(SYS_ptrace, request, long{id}, 0L, data) == 0;
}

// Not by waitpid, which could collect the program's exit status, and which makes the kernel forget
// a signal that the thread was about to take.
std::optional<siginfo_t> await_stop(const std::string& task, std::uint32_t id, Time deadline) {
  for (siginfo_t cause{};; sleep_for(kStopPollPeriod)) {
    const char letter = read_proc_stat(task).state;
    if (ptrace_request(PTRACE_GETSIGINFO, id, &cause)) return cause;
    if (letter == 0 || letter == 'Z' || letter == 'D' || monotonic_time() >= deadline)
      return std::nullopt;
  }
}

// The thread may have entered a call just as we stopped it. Linux restarts most calls by itself,
// but fails epoll_wait, sigtimedwait and a few more with EINTR. With this result instead, it
// restarts them too, unless a signal handler runs.
void restart_interrupted_call(std::uint32_t id, user_regs_struct registers) {
  constexpr long long kRestartUnlessHandled = -514;  // -ERESTARTNOHAND
  const auto call = static_cast<long long>(registers.orig_rax);
  const auto result = static_cast<long long>(registers.rax);
  if (call < 0 || result != -EINTR) return;
  if (call == SYS_close) return;  // it has closed the file all the same
  registers.rax = static_cast<unsigned long long>(kRestartUnlessHandled);
  ptrace_request(PTRACE_SETREGS, id, &registers);
}

Registers in_dwarf_order(const user_regs_struct& r) {
  return {{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
           r.r13, r.r14, r.r15, r.rip}};
}

// Unlike PTRACE_ATTACH, this sends no SIGSTOP that would outlast us.
void trace_once(const std::string& task, std::uint32_t id, Time deadline,
                const std::function<void(const Registers&)>& inspect) {
  if (read_proc_stat(task).state != 'R' || !ptrace_request(PTRACE_SEIZE, id) ||
      !ptrace_request(PTRACE_INTERRUPT, id))
    return;
  const std::optional<siginfo_t> cause = await_stop(task, id, deadline);
  if (!cause) return;
  if (user_regs_struct registers{}; ptrace_request(PTRACE_GETREGS, id, &registers)) {
    restart_interrupted_call(id, registers);
    inspect(in_dwarf_order(registers));
  }
  const bool is_taking_signal = cause->si_code >> 8 != PTRACE_EVENT_STOP;
  ptrace_request(PTRACE_DETACH, id, long{is_taking_signal ? cause->si_signo : 0});
}

}  // namespace

// Only the end of its tracer releases a thread that has not stopped yet, or has died. The tracer is
// a thread and not a process because Yama lets only ancestors trace.
void with_thread_stopped(const std::string& task, std::uint32_t id, Time deadline,
                         const std::function<void(const Registers&)>& inspect) {
  std::uint32_t tracer = 0;
  std::future<void> tracing = std::async(std::launch::async, [&] {
    tracer = thread_id();
    trace_once(task, id, deadline, inspect);
  });
  tracing.wait();
  // Even joining a thread returns before the kernel has released those that it traced.
  while (syscall(SYS_tgkill, getpid(), tracer, 0) == 0) sleep_for(kStopPollPeriod);
  tracing.get();
}
#else
// On Arm, a call that the stop has failed with EINTR has lost its first argument, and so cannot be
// restarted.
void with_thread_stopped(const std::string& /*task*/, std::uint32_t /*id*/, Time /*deadline*/,
                         const std::function<void(const Registers&)>& /*inspect*/) {}
#endif

}  // namespace warptrace
