// The agent's jobs, each a process of its own, and the frames that they exchange with the host.
//
//   record JOB PROGRAM...   side channel: kFailure, or any of kTrace, kNotice and kSnapshot, then
//   kEnded snapshot PID DURATION   stdout: a .wtr file. Or status 1, with the error on stderr
//   sample JOB              stdout: kRounds until stdin ends, or kFailure
//   receive                 stdin: kOffer, then kContent. stdout: kWanted, then kStored or kFailure
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/messages.h"
#include "protocol/record_request.h"
#include "trace/sample_round.h"

namespace warptrace {

struct RecordJob {
  std::string settings;  // CaptureSettings::serialize()
  Time sample_interval = 0;
  std::string title;
  std::string collector;
  bool counters = false;
  Time counter_interval = 0;
  Time keep = 0;
  std::uint32_t most_unasked = 0;
};

struct SampleJob {
  Time interval = 0;
  std::uint64_t metrics = 0;  // a bit for each of kMetrics
  bool throttle = false;
  bool energy = false;
  bool processes = false;
};

// The first has no rounds.
struct SampleReport {
  Time now = 0;  // on the clock of the samples
  std::string driver_version;
  std::vector<SampleRound> rounds;
};

struct UploadEntry {
  std::string path;  // within the offer's folder, with "/" between its parts
  std::string hash;  // content_hash(); "" for a folder
  bool is_executable = false;
};

struct UploadOffer {
  std::string folder;  // within the agent's cache
  std::vector<UploadEntry> entries;
  bool is_disposable = false;  // it holds only copies, so it may be cleared when long unused
};

struct UploadRequest {
  std::string folder;                  // its whole path
  std::vector<std::uint32_t> missing;  // the entries that are not there as offered, in order
};

// The most that one kContent holds.
constexpr std::size_t kUploadPiece = std::size_t{1} << 20;

inline auto fields(RecordJob& it) {
  return std::tie(it.settings, it.sample_interval, it.title, it.collector, it.counters,
                  it.counter_interval, it.keep, it.most_unasked);
}
inline auto fields(UnaskedSnapshot& it) {
  return std::tie(it.number, it.cause, it.cut.from, it.cut.salt, it.cut.closing_chunk);
}
inline auto fields(SampleJob& it) {
  return std::tie(it.interval, it.metrics, it.throttle, it.energy, it.processes);
}
inline auto fields(SampledGpu& it) { return std::tie(it.index, it.name, it.uuid); }
inline auto fields(Sample& it) {
  static_assert(sizeof(Sample) == 88, "a new member must travel too");
  return std::tie(it.time, it.energy, it.utilization, it.memory_used, it.memory_total,
                  it.temperature, it.power, it.power_limit, it.memory_utilization, it.sm_activity,
                  it.dram_bandwidth, it.sm_clock, it.memory_clock, it.pcie_in, it.pcie_out, it.fan,
                  it.clock_events, it.is_lost);
}
inline auto fields(SampledProcess& it) {
  return std::tie(it.sample.pid, it.sample.memory_used, it.sample.utilization, it.name);
}
inline auto fields(GpuReading& it) {
  return std::tie(it.gpu, it.sample, it.processes, it.processes_are_new);
}
inline auto fields(SampleReport& it) { return std::tie(it.now, it.driver_version, it.rounds); }
inline auto fields(UploadEntry& it) { return std::tie(it.path, it.hash, it.is_executable); }
inline auto fields(UploadOffer& it) { return std::tie(it.folder, it.entries, it.is_disposable); }
inline auto fields(UploadRequest& it) { return std::tie(it.folder, it.missing); }

}  // namespace warptrace
