#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "formats/smi/reading.h"

namespace warptrace::smi {

// The output of dmon and of pmon.
class ColumnParser {
 public:
  explicit ColumnParser(ReadingSink& sink) : sink_(sink) {}

  // False if the line is neither a header nor a row under the last one.
  bool take(Line line, const Stamp& above);

 private:
  bool take_header(std::string_view text);
  void add_process(const Reading& reading, const ProcessReading& process);

  ReadingSink& sink_;
  std::vector<std::string> columns_;
  std::size_t last_column_end_ = 0;
  bool lists_processes_ = false;

  // Of pmon's current cycle.
  std::set<std::pair<std::int32_t, std::uint32_t>> listed_;
  Time cycle_time_ = 0;
};

}  // namespace warptrace::smi
