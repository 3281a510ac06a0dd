#include "formats/kineto/kineto_collectives.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"
#include "formats/narrowing.h"

namespace warptrace {
namespace {

// PyTorch spells these in many ways: "_allgather_base", "all_gather", "allreduce_coalesced".
CollectiveKind kind_of_torch_collective(std::string_view name) {
  using enum CollectiveKind;
  constexpr std::pair<std::string_view, CollectiveKind> kParts[] = {
      {"allreduce", kAllReduce}, {"barrier", kAllReduce},
      {"allgather", kAllGather}, {"reducescatter", kReduceScatter},
      {"broadcast", kBroadcast}, {"reduce", kReduce},
      {"alltoall", kAllToAll},   {"gather", kGather},
      {"scatter", kScatter},     {"send", kSend},
      {"recv", kReceive}};
  const std::string plain = replace_all(std::string(name), "_", "");
  for (const auto& [part, kind] : kParts) {
    if (contains(plain, part)) return kind;
  }
  return kUnspecified;
}

std::uint64_t bytes_of_torch_type(std::string_view type) {
  constexpr std::pair<std::string_view, std::uint64_t> kTypes[] = {
      {"Float", 4},  {"BFloat16", 2},    {"Half", 2},         {"Double", 8},
      {"Long", 8},   {"Int", 4},         {"Short", 2},        {"Byte", 1},
      {"Char", 1},   {"Bool", 1},        {"UInt16", 2},       {"UInt32", 4},
      {"UInt64", 8}, {"ComplexHalf", 4}, {"ComplexFloat", 8}, {"ComplexDouble", 16}};
  if (type.starts_with("Float8") || type.starts_with("Float4")) return 1;
  for (const auto& [name, bytes] : kTypes) {
    if (name == type) return bytes;
  }
  return 0;
}

// FNV-1a, which unlike std::hash gives files that were converted on different systems the same ids.
std::uint64_t id_of_process_group(std::string_view text) {
  std::uint64_t id = 0xcbf29ce484222325;
  for (const char letter : text) id = (id ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return id;
}

}  // namespace

std::optional<CollectiveCall> collective_beside(const ChromeEvent& kernel) {
  const std::string_view name = kernel.text(Arg::kCollective);
  if (name.empty()) return std::nullopt;
  const auto count = [&kernel](Arg arg) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(kernel.number(arg), 0));
  };
  CollectiveCall call{.time = kernel.start,
                      .correlation = kernel.u32(Arg::kCorrelation),
                      .size = narrow_size(kernel.number(Arg::kGroupSize)),
                      .peer = narrow_ordinal(kernel.number(Arg::kPeer, kUnknown)),
                      .kind = kind_of_torch_collective(name)};
  const bool is_scatter =
      call.kind == CollectiveKind::kReduceScatter || call.kind == CollectiveKind::kScatter;
  call.bytes = count(is_scatter ? Arg::kOutElements : Arg::kInElements) *
               bytes_of_torch_type(kernel.text(Arg::kElementType));
  if (const std::string group = concat(kernel.text(Arg::kGroupName), kernel.text(Arg::kGroupRanks));
      !group.empty())
    call.communicator = id_of_process_group(group);
  // PyTorch counts a rank's sends and receives together, whatever their peers.
  if (!has_one_peer(call.kind) && call.kind != CollectiveKind::kUnspecified)
    call.sequence = count(Arg::kSequence);
  return call;
}

}  // namespace warptrace
