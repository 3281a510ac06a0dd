#pragma once

#include "protocol/record_request.h"
#include "remote/machine.h"

namespace warptrace {

// If the target has no CUPTI that fits its driver and this machine has, uploads that, as the last
// resort of the request's processes. Throws Error.
void upload_cupti_if_needed(Machine& target, RecordRequest& request);

}  // namespace warptrace
