#pragma once

#include <cstdint>
#include <vector>

#include "analysis/derived/dependencies.h"

namespace warptrace {

// The last thing that an operation waited for.
struct Blocker {
  enum class Kind : std::uint8_t {
    kUnrecorded,
    kLaunch,
    kStream,  // its predecessor in the stream or graph
    kEvent,
    kDefaultStream,
    kRoom,  // it was free to start, but the SMs or the copy engine were taken
  };

  Kind kind = Kind::kUnrecorded;
  Index operation = kNone;  // the one that held it up
  Time until = -kForever;   // never after its own start
};

class Blockers {
 public:
  Blockers(const Trace& trace, const Dependencies& dependencies);

  // Of the operation at that index.
  Blocker of(Index index) const;
  // Leaves out the wait for room.
  Blocker in_the_program(Index index) const;

 private:
  const Trace& trace_;
  const Dependencies& dependencies_;
  std::vector<Dependencies::Edge> edges_;  // by operation
};

}  // namespace warptrace
