#include "cli/monitor/outputs.h"

#include "formats/csv/csv_exporter.h"
#include "formats/sample_rows.h"
#include "target/installation.h"
#include "trace/chunk.h"
#include "trace/properties.h"
#include "trace/wtr_writer.h"

namespace warptrace {
namespace {

class CsvWriter : public RoundWriter {
 public:
  CsvWriter(const MonitorRun& run, std::function<void(std::string_view)> put)
      : wall_origin_(run.clock.wall_origin), put_(std::move(put)) {
    put_(csv_header(sample_columns()));
  }

  void write(const std::vector<SampleRound>& rounds) override {
    std::string lines;
    for (const SampleRound& round : rounds) {
      for (const GpuReading& reading : round) {
        write_sample_row(reading.sample, wall_origin_ + reading.sample.time,
                         {reading.gpu.index, reading.gpu.name, reading.gpu.uuid, host_},
                         [&](std::span<const Cell> cells) { append_csv_row(lines, cells, true); });
      }
    }
    put_(lines);
  }

 private:
  Time wall_origin_;
  std::string host_ = host_name();
  std::function<void(std::string_view)> put_;
};

class WtrRoundWriter : public RoundWriter {
 public:
  WtrRoundWriter(const MonitorRun& run, File file) : writer_(std::move(file)) {
    builder_.rows().identities.push_back({.wall_origin = run.clock.wall_origin,
                                          .role = Role::kRecorder,
                                          .pid = process_id(),
                                          .host = builder_.string(host_name()),
                                          .command = builder_.string(run.command)});
    builder_.add_property(property::kVersion, version());
    builder_.add_property(property::kOs, os_description());
    builder_.add_property(property::kDriver, run.driver);
    flush(false);
  }

  // A chunk costs some 200 bytes, so a kill may lose the last second.
  void write(const std::vector<SampleRound>& rounds) override {
    for (const SampleRound& round : rounds) add_round(builder_, round);
    if (!builder_.rows().samples.empty() && monotonic_time() - flushed_ >= kSecond / 4 * 3)
      flush(false);
  }

  void close() override {
    flush(true);
    writer_.close();
  }

 private:
  void flush(bool is_last) {
    builder_.take(batch_);
    batch_.last = is_last;
    writer_.write(encoder_.encode(batch_));
    flushed_ = monotonic_time();
  }

  WtrWriter writer_;
  BatchBuilder builder_{new_source_id()};
  ChunkEncoder encoder_;
  Batch batch_;
  Time flushed_ = 0;
};

}  // namespace

std::unique_ptr<RoundWriter> csv_writer(const MonitorRun& run,
                                        std::function<void(std::string_view)> put) {
  return std::make_unique<CsvWriter>(run, std::move(put));
}

std::unique_ptr<RoundWriter> wtr_writer(const MonitorRun& run, File file) {
  return std::make_unique<WtrRoundWriter>(run, std::move(file));
}

void MonitorSummary::add(const SampleRound& round) {
  for (const GpuReading& reading : round) {
    TelemetryTally& tally =
        gpus_.try_emplace(reading.gpu.index, reading.gpu, interval_).first->second.second;
    tally.add(reading.sample);
    if (!reading.processes_are_new) continue;
    for (const SampledProcess& process : reading.processes) tally.add(process.sample, process.name);
  }
}

std::vector<Telemetry> MonitorSummary::result() const {
  std::vector<Telemetry> all;
  for (const auto& [index, gpu] : gpus_) {
    Telemetry& own = all.emplace_back(gpu.second.result());
    own.gpu = index;
    own.name = gpu.first.name;
  }
  return all;
}

}  // namespace warptrace
