#pragma once

#include <cstdint>
#include <string>

namespace warptrace {

// nvprof stores CUPTI's callback id for a call, and no name. Ids never change their meaning.
std::string runtime_call_name(std::int64_t callback);
std::string driver_call_name(std::int64_t callback);

}  // namespace warptrace
