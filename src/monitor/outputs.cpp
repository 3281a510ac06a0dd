#include "monitor/outputs.h"

#include "columns/sample_table.h"
#include "export/csv_exporter.h"
#include "target/installation.h"
#include "trace/chunk.h"
#include "trace/properties.h"
#include "trace/recording_file.h"

namespace warptrace {
namespace {

class CsvWriter : public RoundWriter {
 public:
  CsvWriter(const MonitorRun& run, std::function<void(std::string_view)> put)
      : wall_origin_(run.clock.wall_origin), put_(std::move(put)) {
    put_(csv_header(columns_.table("", {})));
  }

  void write(const std::vector<SampleRound>& rounds) override {
    std::vector<SampleRow> rows;
    for (const SampleRound& round : rounds) {
      for (const GpuReading& reading : round) {
        const SampledGpu& gpu = reading.gpu;
        rows.push_back({reading.sample, wall_origin_ + reading.sample.time, gpu.index, gpu.name,
                        gpu.uuid, gpu.host.empty() ? host_ : gpu.host});
      }
    }
    std::string lines;
    columns_.table("", rows).for_each_row(
        [&](std::span<const Cell> cells) { append_csv_row(lines, cells, true); });
    put_(lines);
  }

 private:
  Columns<SampleRow> columns_ = sample_columns();
  Time wall_origin_;
  std::string host_ = host_name();
  std::function<void(std::string_view)> put_;
};

// Each machine is a source of its own in the file.
class WtrRoundWriter : public RoundWriter {
 public:
  WtrRoundWriter(const MonitorRun& run, File file) : writer_(std::move(file)) {
    for (const WatchedMachine& machine : run.machines) {
      BatchBuilder& builder = builders_.try_emplace(machine.label, new_source_id()).first->second;
      builder.rows().identities.push_back({.wall_origin = run.clock.wall_origin,
                                           .role = Role::kRecorder,
                                           .pid = process_id(),
                                           .host = builder.string(machine.host_name),
                                           .command = builder.string(run.command)});
      builder.add_property(property::kVersion, version());
      builder.add_property(property::kOs, machine.os_description);
      builder.add_property(property::kDriver, machine.driver);
      flush(builder, false);
    }
  }

  // A chunk costs some 200 bytes, so a kill may lose the last second.
  void write(const std::vector<SampleRound>& rounds) override {
    for (const SampleRound& round : rounds) add_round(builders_.at(round.front().gpu.host), round);
    if (monotonic_time() - flushed_ >= kSecond / 4 * 3) save();
  }

  void save() override {
    for (auto& [label, builder] : builders_) {
      if (!builder.rows().samples.empty()) flush(builder, false);
    }
  }

  void close() override {
    for (auto& [label, builder] : builders_) flush(builder, true);
    writer_.close();
  }

 private:
  void flush(BatchBuilder& builder, bool is_last) {
    builder.take(batch_);
    batch_.last = is_last;
    writer_.write(encoder_.encode(batch_));
    flushed_ = monotonic_time();
  }

  RecordingFile writer_;
  std::map<std::string, BatchBuilder> builders_;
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
        gpus_.try_emplace(reading.gpu.key(), reading.gpu, interval_).first->second.second;
    tally.add(reading.sample);
    if (!reading.processes_are_new) continue;
    for (const SampledProcess& process : reading.processes) tally.add(process.sample, process.name);
  }
}

std::vector<Telemetry> MonitorSummary::result() const {
  std::vector<Telemetry> all;
  for (const auto& [key, gpu] : gpus_) {
    Telemetry& own = all.emplace_back(gpu.second.result());
    own.gpu = gpu.first.index;
    own.host = gpu.first.host;
    own.name = gpu.first.name;
  }
  return all;
}

}  // namespace warptrace
