#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "formats/chrome/events.h"
#include "formats/chrome/unread_events.h"
#include "formats/imported_process.h"
#include "trace/memory/totals_tracker.h"

namespace warptrace {

// What the events of PyTorch's profiler mean, in the spellings of every year since 2020.
class KinetoEvents {
 public:
  explicit KinetoEvents(ImportedProcess& process) : process_(process) {}

  void add(const ChromeEvent& event);
  void add_metadata(std::string_view key, std::string_view text);
  bool has_metadata() const { return has_metadata_; }
  bool has_known_events() const { return has_known_events_; }
  const UnreadEvents& unread() const { return unread_; }
  const UnreadEvents::Names& process_names() const { return process_names_; }

  // Closes the process's events and describes it.
  Identity finish();

 private:
  void add_operation(const ChromeEvent& event, Work work);
  void add_kernel(const ChromeEvent& event);
  void add_transfer(const ChromeEvent& event, WorkKind kind);
  void add_call(const ChromeEvent& event);
  void add_range(const ChromeEvent& event, RangeKind kind, std::string_view domain = {});
  void add_wait(const ChromeEvent& event);
  void add_record(std::uint32_t correlation, std::uint32_t event, const Stream& stream);
  void add_overhead(const ChromeEvent& event);
  void add_memory(const ChromeEvent& event);
  void add_name(const ChromeEvent& event);
  std::uint32_t pid() const;
  Stream stream_of(const ChromeEvent& event);
  Index host_thread(const ChromeEvent& event);
  void describe_devices();
  void check_ordinals();

  ImportedProcess& process_;
  Identity identity_;
  std::int64_t world_size_ = 0;
  std::string pid_;  // as the file spells it
  bool has_calls_ = false;
  bool has_cuda_calls_ = false;
  bool has_other_pids_ = false;
  std::int32_t lowest_ordinal_ = INT32_MAX;  // of those with work
  std::int32_t highest_ordinal_ = kUnknown;
  bool has_metadata_ = false;
  bool has_known_events_ = false;
  std::string host_;
  std::string devices_;  // their JSON
  UnreadEvents::Names process_names_;
  std::map<std::pair<std::string, std::string>, std::string> thread_names_;  // by pid and tid
  std::map<std::uint32_t, std::int32_t> device_by_context_;
  std::set<std::uint32_t> recorded_;              // the correlation ids of the event records so far
  std::map<std::int32_t, TotalsTracker> totals_;  // by device
  UnreadEvents unread_;
  std::uint64_t counter_ranges_ = 0;
};

}  // namespace warptrace
