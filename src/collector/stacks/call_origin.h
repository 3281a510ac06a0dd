#pragma once

#include <cstdint>

#include "trace/records.h"

namespace warptrace {

// Where a thread is in the program.
struct CallOrigin {
  // The instruction of Python that is being run.
  struct Place {
    StackId python = 0;
    std::int32_t offset = 0;
    bool operator==(const Place&) const = default;
  };

  Place place;
  StackId stack = 0;           // with all else that is known: operators and native frames
  std::uint64_t sequence = 0;  // autograd's count of the nodes that the thread has made
  bool is_on_autograd_thread = false;
};

}  // namespace warptrace
