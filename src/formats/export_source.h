#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/input.h"
#include "trace/trace.h"

namespace warptrace {

// What an exporter writes from.
struct ExportSource {
  const Trace& trace;
  std::vector<std::string> labels;                            // for each work, what reports call it
  std::vector<std::string> full_names;                        // for each string, demangled
  std::vector<std::pair<std::string, std::string>> warnings;  // the id and message of each
  Progress progress;
};

// Tells the source's progress how many of `total` rows are done.
class RowCounter {
 public:
  RowCounter(const ExportSource& source, std::size_t total)
      : progress_(source.progress), total_(static_cast<double>(total)) {}

  void count() {
    if (++done_ % 4096 == 0 && progress_) progress_(static_cast<double>(done_) / total_);
  }

 private:
  const Progress& progress_;
  double total_;
  std::uint64_t done_ = 0;
};

// With U+FFFD for each invalid byte, since other programs refuse such text.
std::string valid_utf8(std::string_view text);

// The words of the exported tables; "" where the value is unknown.
std::string_view word_for(WorkKind kind);
std::string_view word_for(CopyDirection direction);
std::string_view word_for(MemoryKind kind);
std::string_view word_for(RangeKind kind);
std::string_view word_for(WaitKind kind);
std::string_view word_for(StreamKind kind);
std::string_view word_for(OverheadKind kind);

}  // namespace warptrace
