#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/terminal.h"
#include "process/screen.h"
#include "trace/sample_round.h"

namespace warptrace {

// The live view: a line for each GPU, as many plots as there is room for, and the processes.
class MonitorScreen {
 public:
  MonitorScreen(std::string heading, Time interval);

  void add(const SampleRound& round);

  // No line is wider than the screen, and there are no more than it has.
  std::string draw(ScreenSize size, TerminalStyle style) const;

  struct History {
    GpuReading latest;
    std::deque<Sample> points;
  };

 private:
  std::string heading_;
  Time step_;  // between the points of a plot
  std::vector<History> gpus_;
};

}  // namespace warptrace
