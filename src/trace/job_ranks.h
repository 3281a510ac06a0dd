#pragma once

#include <cstdint>

#include "trace/trace.h"

namespace warptrace {

// A program that starts its own workers, as with torch.multiprocessing.spawn or vLLM, gives them no
// rank in their environment, or all the same one. If they all are in one communicator, its ranks
// are theirs.
void take_ranks_from_communicators(TraceDraft& trace);

// How many ranks the process's job has at least; 0 if nothing says.
std::uint32_t world_size_of(const Process& process);

}  // namespace warptrace
