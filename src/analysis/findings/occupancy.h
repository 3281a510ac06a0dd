#pragma once

#include <cstdint>
#include <string>

#include "trace/trace.h"

namespace warptrace {

struct Occupancy {
  std::uint64_t blocks = 0;  // that fit on one SM; 0 if that is not known
  double share = 1;          // of the SM's threads
  std::string limit;
};

Occupancy occupancy_of(const Work& work, const DeviceProperties& gpu);

}  // namespace warptrace
