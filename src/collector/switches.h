#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "collector/call_catalog.h"
#include "nvidia/cupti.h"

namespace warptrace {

// Which kinds of record CUPTI is asked for, and when. Any thread may call it; it holds no lock
// that a CUPTI callback could be waiting for.
class Switches {
 public:
  using Report = std::function<void(std::string id, std::string message)>;

  // Kinds that slow every launch or flush merely by being on, and so wait until the program can
  // produce them.
  enum class Extra : std::uint8_t {
    kNothing,
    kPeerCopies,     // 0.17 us for each graph node
    kMigration,      // 20 ms once, and 15 ms for each flush
    kDecompression,  // few GPUs have the engine, and CUPTI before 12.8 refuses the kind
  };

  // What a driver call of this name makes necessary.
  static Extra extra_for(std::string_view call);

  Switches(const cupti::Functions& cupti, const CallCatalog& calls, const CaptureSettings& settings,
           Report report)
      : cupti_(cupti), calls_(calls), settings_(settings), report_(std::move(report)) {}

  // What is needed to make sense of events, whenever they start, and what cannot start later.
  void start_descriptions();

  // Only --standby ever starts them a second time, which has broken the tracing of graphs in
  // several CUPTI versions.
  void start_events();
  void rest_events();
  void stop_events();  // for good
  bool has_stopped() const { return stopped_; }

  void want(Extra extra);

 private:
  void switch_kind(cupti::Kind kind, bool on, const char* what);
  void switch_events(bool on);
  void switch_extra(Extra extra, bool on);
  bool can_switch_off() const;
  bool chooses_calls() const;
  void switch_chosen_calls(bool on);
  void start_migration();

  const cupti::Functions& cupti_;
  const CallCatalog& calls_;
  const CaptureSettings& settings_;
  Report report_;

  std::once_flag started_;
  std::mutex switching_;  // only our own thread ever waits for it
  std::atomic<bool> on_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<unsigned> wanted_ = 0;  // a bit for each Extra
};

}  // namespace warptrace
