#pragma once

#include "formats/smi/reading.h"

namespace warptrace::smi {

// The table that nvidia-smi prints by default. It goes by the cells between bars, and not by lines
// or columns, which differ between drivers and do not survive a web page.
class TableParser {
 public:
  explicit TableParser(ReadingSink& sink) : sink_(sink) {}

  // False if the line is no part of a table. `above` is the last date that stood on a line alone.
  bool take(Line line, Stamp& above);
  void finish();

 private:
  enum class Awaits { kBus, kPower, kMemory, kUtilization };

  void take_banner(std::string_view cell, std::string_view before, Stamp& above);
  void take_cell(std::string_view cell, std::string_view before);
  bool take_power(std::string_view cell);

  ReadingSink& sink_;
  Awaits awaits_ = Awaits::kBus;
  Reading reading_;
};

}  // namespace warptrace::smi
