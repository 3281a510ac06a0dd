#include "target/stacks/linux/proc_files.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/paths.h"
#include "base/system.h"
#include "base/text.h"

namespace warptrace {
namespace {

std::uint64_t hexadecimal(std::string_view word) {
  std::uint64_t value = 0;
  if (word.size() > 2) std::from_chars(word.data() + 2, word.data() + word.size(), value, 16);
  return value;
}

bool is_any(long call, std::initializer_list<long> calls) {
  return std::ranges::find(calls, call) != calls.end();
}

// Arm has only the newer of each pair of these calls.
#ifdef SYS_select
constexpr long kOldSelect = SYS_select;
constexpr long kOldPoll = SYS_poll;
constexpr long kOldEpoll = SYS_epoll_wait;
#else
constexpr long kOldSelect = SYS_pselect6;
constexpr long kOldPoll = SYS_ppoll;
constexpr long kOldEpoll = SYS_epoll_pwait;
#endif

bool is_file(const std::string& task, std::uint64_t descriptor) {
  const std::string target = read_proc_link(concat(task, "/fd/", descriptor));
  return target.starts_with('/') && !target.starts_with("/dev/");
}

SystemState state_in_call(const std::string& task, long call, std::uint64_t first_argument) {
  using enum ThreadState;
  const bool selects = is_any(call, {kOldSelect, SYS_pselect6});
  if (call == SYS_futex) return {kBlockedOnLock, first_argument};
  if (is_any(call, {SYS_nanosleep, SYS_clock_nanosleep}) || (selects && first_argument == 0))
    return {kAsleep};
  if (selects || is_any(call, {kOldPoll, SYS_ppoll, kOldEpoll, SYS_epoll_pwait, SYS_accept,
                               SYS_accept4, SYS_recvfrom, SYS_recvmsg}))
    return {kBlockedOnInput};
  if (is_any(call, {SYS_read, SYS_readv}))
    return {is_file(task, first_argument) ? kBlockedOnFile : kBlockedOnInput};
  // A thread that is blocked outside any call waits for a page of a file.
  if (is_any(call, {-1, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_fsync, SYS_fdatasync,
                    SYS_openat, SYS_close, SYS_getdents64, SYS_newfstatat, SYS_sendfile}))
    return {kBlockedOnFile};
  return {kBlocked};
}

}  // namespace

bool Descendants::is_ours(std::uint32_t pid, std::map<std::uint32_t, Known>& living) {
  const auto [entry, is_new] = living.try_emplace(pid);
  if (!is_new) return entry->second.is_ours;
  if (const auto known = known_.find(pid); known != known_.end()) {
    entry->second = known->second;
  } else {
    const std::uint32_t parent = read_proc_stat(pid).parent;
    entry->second = {parent, parent != 0 && (parent == process_id() || is_ours(parent, living))};
  }
  return entry->second.is_ours;
}

Descendants::ParentByPid Descendants::scan() {
  ParentByPid ours;
  std::map<std::uint32_t, Known> living;
  for (const std::string& name : list_directory("/proc")) {
    const auto pid = parse_number<std::uint32_t>(name);
    if (pid && is_ours(*pid, living)) ours[*pid] = living[*pid].parent;
  }
  known_ = std::move(living);
  return ours;
}

// The file "syscall" has "running", or the call's number and arguments. Sandboxes may lack it.
SystemState state_of_thread(const std::string& task) {
  const std::string call = read_proc_file(task + "/syscall");
  if (call.starts_with("running")) return {ThreadState::kRunning};
  if (const std::vector<std::string_view> words = split(call, ' '); words.size() > 1) {
    if (const auto number = parse_number<long>(words[0]))
      return state_in_call(task, *number, hexadecimal(words[1]));
  }
  const char letter = read_proc_stat(task).state;
  if (letter == 0) return {};
  return {letter == 'R' ? ThreadState::kRunning : ThreadState::kBlocked};
}

// They are the last two words of "syscall", also for a thread that is blocked outside any call.
std::optional<BlockedAt> where_thread_is_blocked(const std::string& task) {
  const std::string call = read_proc_file(task + "/syscall");
  const std::vector<std::string_view> words = split(call, ' ');
  if (words.size() < 3) return std::nullopt;
  const BlockedAt place{hexadecimal(words[words.size() - 2]), hexadecimal(words.back())};
  return place.instruction != 0 ? std::optional(place) : std::nullopt;
}

std::string turns_of_thread(const std::string& task) {
  const std::string counts = read_proc_file(task + "/schedstat");
  return counts.starts_with("0 0 0") ? "" : counts;
}

}  // namespace warptrace
