// NCCL puts an NVTX range around each of its functions, with the arguments as a payload. The
// collector and the importer of Nsight Systems' files both make CollectiveCalls of those here.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trace/records.h"

namespace warptrace {

constexpr std::string_view kNcclDomain = "NCCL";

// What a payload gives. Communicators have ids from NCCL 2.25 on.
struct NcclArguments {
  std::uint64_t communicator = 0;
  std::uint64_t bytes = 0;
  std::int32_t peer = kUnknown;
  std::int32_t rank = kUnknown;  // these two come with a new communicator
  std::int32_t size = 0;
};

// Where one of NCCL's schemas has the arguments. They are known by their labels, since their order
// and the schemas' ids have changed between releases.
class NcclLayout {
 public:
  void add_entry(std::string_view label, std::uint64_t offset);
  // What lies beyond the payload's end is left out.
  void read(std::string_view payload, NcclArguments& arguments) const;

 private:
  std::vector<std::pair<std::uint64_t NcclArguments::*, std::uint64_t>> wide_;
  std::vector<std::pair<std::int32_t NcclArguments::*, std::uint64_t>> narrow_;
};

// Follows one process's calls, all of them from its start, since NCCL does not number them.
class NcclLedger {
 public:
  // As a function begins. The row's time and thread are left to the caller.
  std::optional<CollectiveCall> enter(std::uint64_t thread, std::string_view function,
                                      const NcclArguments& arguments);
  // For a payload that comes as its function ends.
  void describe_communicator(const NcclArguments& arguments);

  // As property::kLargestCommunicator, or "".
  std::string largest_communicator() const;

 private:
  struct Communicator {
    std::int32_t rank = kUnknown;
    std::int32_t size = 0;
    bool is_shared = false;  // by several ranks in this process, whose calls cannot be told apart
    std::uint64_t collectives = 0;
    std::map<std::pair<CollectiveKind, std::int32_t>, std::uint64_t> messages;  // by peer
  };

  struct Group {
    std::uint64_t depth = 0;
    bool has_call = false;
  };

  Communicator* find(std::uint64_t id);
  CollectiveCall number(CollectiveKind kind, const NcclArguments& arguments);

  std::map<std::uint64_t, Communicator> communicators_;
  std::map<std::uint64_t, Group> open_groups_;  // by thread
  NcclArguments largest_;
};

}  // namespace warptrace
