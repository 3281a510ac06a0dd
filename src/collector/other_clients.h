// CUPTI has one set of buffers, one clock and one set of switches for the whole process. It turns
// down a second subscriber, but obeys one that carries on regardless, as torch.profiler does, and
// it tells the first client nothing. So the calls that change its state are taken from everyone
// else.
#pragma once

#include <string>
#include <string_view>

#include "nvidia/cupti.h"

namespace warptrace {

// Whether another client's call of this function could cost us records or their times.
bool changes_cupti_state(std::string_view function);

// From now on those calls fail as a second subscription does, and `report` gets a warning for each.
// Our own go through the addresses in `cupti`, which stay valid.
void shut_out_other_clients(const cupti::Functions& cupti, void (*report)(std::string message));

}  // namespace warptrace
