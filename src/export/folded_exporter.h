#pragma once

#include <map>
#include <string>
#include <string_view>

#include "analysis/trace_view.h"
#include "export/output_file.h"

namespace warptrace {

// Folded stacks, as flame-graph tools read them: a line for each stack and the kernel on top of it,
// with its nanoseconds. The GPU's idle time is there too, on the stacks that caused it.
class FoldedExporter {
 public:
  void add(const TraceView& view);
  void write(OutputFile& out) const;

 private:
  std::map<std::string, Time> times_;  // by line
};

bool looks_like_folded_export(std::string_view start);

}  // namespace warptrace
