// Where the monitor's readings go.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/telemetry.h"
#include "base/clock.h"
#include "base/file.h"
#include "monitor/fleet.h"
#include "trace/sample_round.h"

namespace warptrace {

// Its functions throw Error.
class RoundWriter {
 public:
  virtual ~RoundWriter() = default;

  virtual void write(const std::vector<SampleRound>& rounds) = 0;
  // Writes what is held back, without marking the end.
  virtual void save() {}
  virtual void close() {}
};

struct MonitorRun {
  TraceClock clock;
  std::string command;
  std::vector<WatchedMachine> machines;
};

// `put` gets whole lines.
std::unique_ptr<RoundWriter> csv_writer(const MonitorRun& run,
                                        std::function<void(std::string_view)> put);
std::unique_ptr<RoundWriter> wtr_writer(const MonitorRun& run, File file);

// What the monitor says at its end, in memory that does not grow.
class MonitorSummary {
 public:
  explicit MonitorSummary(Time interval) : interval_(interval) {}

  void add(const SampleRound& round);
  std::vector<Telemetry> result() const;

 private:
  Time interval_;
  std::map<SampledGpu::Key, std::pair<SampledGpu, TelemetryTally>> gpus_;
};

}  // namespace warptrace
