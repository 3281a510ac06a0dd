// An NVTX event may carry a struct of the program's own, whose layout it has registered as a
// schema. We want the event's name from it, and NCCL's arguments. Nothing here takes a lock, for
// the sake of forked children.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "nvidia/nvtx_abi.h"
#include "trace/nccl_ledger.h"

namespace warptrace {

// The sizes of the types, which each copy of NVTX brings along.
void learn_payload_types(const nvtx::PayloadType* types);

// Returns the schema's id.
std::uint64_t register_payload_schema(const void* domain, const nvtx::Schema& schema);

// The entry that is marked as the event's message, or else the name of a schema, or else "".
std::string_view name_in_payloads(const void* domain, std::span<const nvtx::Payload> payloads);

NcclArguments nccl_arguments_in(const void* domain, std::span<const nvtx::Payload> payloads);

}  // namespace warptrace
