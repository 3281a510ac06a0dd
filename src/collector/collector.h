#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/system.h"
#include "collector/collective_log.h"
#include "collector/outbox.h"
#include "collector/range_log.h"
#include "collector/spool_writer.h"
#include "collector/tracer.h"
#include "collector/window.h"

namespace warptrace {

// All that we keep in the traced process. It is never destroyed: NVTX and CUPTI call in until the
// process is gone. Until CUDA starts it has no thread and no file, so that a program that only
// uses NVTX, or forks first, is left alone.
class Collector {
 public:
  // Made on first use. Null if no recorder is waiting for this process.
  static Collector* instance();

  // To be called while the driver initialises.
  void start_tracing();

  bool is_in_range() const { return window_.is_in_range(); }
  RangeLog& ranges() { return ranges_; }
  CollectiveLog& collectives() { return collectives_; }

 private:
  enum class Saving : std::uint8_t { kNothing, kFinished, kAll };

  Collector(const std::string& folder, CaptureSettings settings, SourceId source);

  static void on_exit();
  void announce_process();
  void start_tracer();
  void follow_standby();
  void save_now(Saving what);
  void run();
  bool take_round();
  void read_returned();
  void write_last_batch();
  bool write_batch(bool last);
  bool has_news(const Batch& batch) const;
  void describe_process();
  void append_to_spool();
  void stop_for_good(SpoolWriter::Recorder recorder);

  const CaptureSettings settings_;
  const std::uint32_t pid_ = process_id();
  Identity identity_;
  std::uint32_t world_size_ = 0;
  Window window_;
  RangeLog ranges_;
  CollectiveLog collectives_{settings_.clock, window_};
  std::optional<LaunchChecker> checker_;
  std::once_flag started_;
  std::atomic<Tracer*> tracer_ = nullptr;

  Wakeup wakeup_;
  std::atomic<bool> exiting_ = false;
  std::atomic<Saving> must_save_ = Saving::kNothing;
  std::atomic<bool> done_ = false;

  // For the collector's thread alone, once it has started.
  Outbox outbox_;
  SpoolWriter spool_;
  Batch batch_;
  bool has_woken_ = false;
  std::uint32_t batches_written_ = 0;
  Time last_read_ = 0;
  Time last_written_ = 0;
  std::vector<Time> last_unfinished_;
  std::string command_;
  std::uint64_t unwritten_events_ = 0;
  std::error_code write_failure_;
};

}  // namespace warptrace
