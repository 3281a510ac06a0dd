#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warptrace {

// Between the stem of a recording and the number of a stall that was saved beside it.
constexpr std::string_view kStallFileInfix = "-stall-";

// The files that make up one run.
struct TraceFiles {
  // What a folder held beside traces.
  struct Skipped {
    std::string folder;
    std::size_t count = 0;
    std::string example;

    std::string describe() const;
  };

  std::vector<std::string> paths;       // "-" is standard input
  std::string fields;                   // the columns of an nvidia-smi CSV that has no header
  std::vector<std::string> unfinished;  // traces in a folder that end before their first event
  std::vector<Skipped> skipped;
  std::string title;  // what to call them in a heading

  // Whether any of them can be read only once.
  bool has_pipe() const;
};

// Each of `names` once, with folders replaced by the traces in them. Throws Error.
TraceFiles find_trace_files(const std::vector<std::string>& names, std::string fields = {});

}  // namespace warptrace
