// What /proc tells of other processes, which may end at any moment.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/linux/proc.h"
#include "symbols/memory.h"
#include "trace/records.h"

namespace warptrace {

// Follows which processes descend from this one.
class Descendants {
 public:
  using ParentByPid = std::map<std::uint32_t, std::uint32_t>;

  // It reads the status of new processes only.
  ParentByPid scan();

 private:
  struct Known {
    std::uint32_t parent = 0;
    bool is_ours = false;
  };

  bool is_ours(std::uint32_t pid, std::map<std::uint32_t, Known>& living);

  std::map<std::uint32_t, Known> known_;
};

struct SystemState {
  ThreadState state = ThreadState::kUnspecified;  // stays so if there is no such thread
  Address lock = 0;                               // the one that it is blocked on
};

// `task` is the thread's folder.
SystemState state_of_thread(const std::string& task);

struct BlockedAt {
  Address stack_pointer = 0;
  Address instruction = 0;

  bool operator==(const BlockedAt&) const = default;
};

// Nothing if the thread runs, or if the system does not say.
std::optional<BlockedAt> where_thread_is_blocked(const std::string& task);

// It changes whenever the thread runs. "" if the system does not count that.
std::string turns_of_thread(const std::string& task);

}  // namespace warptrace
