#include "trace/nccl_ledger.h"

#include <cstring>

#include "base/text.h"

namespace warptrace {
namespace {

std::optional<CollectiveKind> kind_of_nccl_function(std::string_view function) {
  using enum CollectiveKind;
  constexpr std::pair<std::string_view, CollectiveKind> kFunctions[] = {
      {"ncclAllReduce", kAllReduce},
      {"ncclAllGather", kAllGather},
      {"ncclReduceScatter", kReduceScatter},
      {"ncclBroadcast", kBroadcast},
      {"ncclReduce", kReduce},
      {"ncclAlltoAll", kAllToAll},
      {"ncclGather", kGather},
      {"ncclScatter", kScatter},
      {"ncclSend", kSend},
      {"ncclRecv", kReceive}};
  constexpr std::string_view kVariant = "Config";
  if (function.ends_with(kVariant)) function.remove_suffix(kVariant.size());
  for (const auto& [name, kind] : kFunctions) {
    if (name == function) return kind;
  }
  return std::nullopt;
}

}  // namespace

void NcclLayout::add_entry(std::string_view label, std::uint64_t offset) {
  if (label == "NCCL communicator ID") wide_.emplace_back(&NcclArguments::communicator, offset);
  if (label == "Message size [bytes]" || label == "Bytes")
    wide_.emplace_back(&NcclArguments::bytes, offset);
  if (label == "Peer rank" || label == "Root") narrow_.emplace_back(&NcclArguments::peer, offset);
  if (label == "Rank") narrow_.emplace_back(&NcclArguments::rank, offset);
  if (label == "No. of ranks" || label == "No. of devices")
    narrow_.emplace_back(&NcclArguments::size, offset);
}

void NcclLayout::read(std::string_view payload, NcclArguments& arguments) const {
  const auto read_all = [&](const auto& entries) {
    for (const auto& [member, offset] : entries) {
      auto& value = arguments.*member;
      if (offset < payload.size() && payload.size() - offset >= sizeof value)
        std::memcpy(&value, &payload[offset], sizeof value);
    }
  };
  read_all(wide_);
  read_all(narrow_);
}

NcclLedger::Communicator* NcclLedger::find(std::uint64_t id) {
  constexpr std::size_t kMaxCommunicators = std::size_t{1} << 16;
  const bool has_room = communicators_.size() < kMaxCommunicators || communicators_.contains(id);
  return has_room ? &communicators_[id] : nullptr;
}

// Without ids, all communicators are the one with the id 0, of which is known what they agree on.
void NcclLedger::describe_communicator(const NcclArguments& arguments) {
  Communicator* known = arguments.size > 0 ? find(arguments.communicator) : nullptr;
  if (known == nullptr) return;
  const bool is_new = known->size == 0 && !known->is_shared;
  known->is_shared |= arguments.rank < 0 || (!is_new && known->rank != arguments.rank);
  known->size = is_new || known->size == arguments.size ? arguments.size : 0;
  known->is_shared |= known->size == 0;
  known->rank = known->is_shared ? kUnknown : arguments.rank;
  if (arguments.size > largest_.size) largest_ = arguments;
  if (arguments.communicator == largest_.communicator && arguments.size == largest_.size &&
      arguments.rank != largest_.rank)
    largest_.rank = kUnknown;
}

CollectiveCall NcclLedger::number(CollectiveKind kind, const NcclArguments& arguments) {
  CollectiveCall call{.bytes = arguments.bytes,
                      .communicator = arguments.communicator,
                      .peer = arguments.peer,
                      .kind = kind};
  Communicator* communicator = find(arguments.communicator);
  if (communicator == nullptr) return call;
  call.size = static_cast<std::uint32_t>(communicator->size);
  call.rank = communicator->rank;
  if (kind == CollectiveKind::kAllToAll) call.bytes *= call.size;
  if (call.communicator != 0 && !communicator->is_shared) {
    call.sequence = ++(has_one_peer(kind) ? communicator->messages[{kind, call.peer}]
                                          : communicator->collectives);
  }
  return call;
}

std::optional<CollectiveCall> NcclLedger::enter(std::uint64_t thread, std::string_view function,
                                                const NcclArguments& arguments) {
  const auto group = open_groups_.find(thread);
  if (const std::optional<CollectiveKind> kind = kind_of_nccl_function(function)) {
    CollectiveCall call = number(*kind, arguments);
    call.joins_group = group != open_groups_.end() && std::exchange(group->second.has_call, true);
    return call;
  }
  if (function == "ncclGroupStart") {
    ++open_groups_[thread].depth;
  } else if (function == "ncclGroupEnd") {
    if (group != open_groups_.end() && --group->second.depth == 0) open_groups_.erase(group);
  } else if (function == "ncclCommDestroy" || function == "ncclCommAbort") {
    if (arguments.communicator != 0) communicators_.erase(arguments.communicator);
  } else {
    describe_communicator(arguments);
  }
  return std::nullopt;
}

std::string NcclLedger::largest_communicator() const {
  if (largest_.size == 0) return {};
  return concat(largest_.communicator, " ", largest_.rank, " ", largest_.size);
}

}  // namespace warptrace
