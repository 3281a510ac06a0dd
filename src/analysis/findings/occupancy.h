#pragma once

#include <cstdint>
#include <string>

#include "trace/trace.h"

namespace warptrace {

struct Occupancy {
  std::uint64_t blocks = 0;   // that fit on one SM; 0 if that is not known
  std::uint64_t threads = 0;  // of those blocks, in whole warps
  std::string limit;
};

Occupancy occupancy_of(const Work& work, const DeviceProperties& gpu);

}  // namespace warptrace
