#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "symbols/fault_site.h"
#include "trace/trace.h"

namespace warptrace {

// What went wrong in a checked run. What is not known is empty.
struct Crash {
  struct Launch {
    std::string grid;  // "2,1,1"
    std::string block;
    std::uint32_t stream = 0;
    std::string gpu;
  };
  struct Earlier {
    std::string name;
    std::uint32_t stream = 0;
    Time duration = 0;
  };

  bool is_on_gpu = false;
  std::string error;  // "cudaErrorIllegalAddress", "STATUS_ACCESS_VIOLATION"
  std::string deed;   // the same in plain words
  std::uint32_t pid = 0;
  std::optional<Time> time;  // since the program started

  std::string kernel;  // may be mangled
  bool is_in_graph = false;
  std::vector<std::string> other_suspects;  // kernels that were running too
  std::string noticed_in;                   // the call, if no launch is to blame
  std::optional<Launch> launch;
  std::vector<std::string> ranges;  // the outermost first
  Stack host_stack;                 // from the program's own code outwards
  Stack python_stack;
  std::vector<Earlier> earlier;  // the last operations that ended well, the latest last

  FaultSite site;
  std::string why_no_site;
};

// The first GPU fault in any process, or else a crash in host code.
std::optional<Crash> find_crash(const Trace& trace);

// Adds what a second run showed. That settles which kernel it was, if there was doubt.
void add_site(Crash& crash, const Trace& trace, FaultSite site);

// The innermost place that is not in one of NVIDIA's headers. Null if there is no line.
const StackFrame* place_of(const Crash& crash);

}  // namespace warptrace
