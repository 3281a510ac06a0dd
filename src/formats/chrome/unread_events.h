#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "formats/chrome/events.h"

namespace warptrace {

// The events that an importer did not understand. Many tools write Chrome traces, and one whose GPU
// work is among these must not pass for a trace without any.
class UnreadEvents {
 public:
  using Names = std::map<std::string, std::string, std::less<>>;  // of processes, by pid
  using Counts = std::map<std::string, std::uint64_t, std::less<>>;

  void add(const ChromeEvent& event, std::string_view kind);

  const Counts& counts_by_kind() const { return by_kind_; }
  std::uint64_t count() const { return count_; }

  // Whether any seems to be a device's work, by its category, its arguments or the name of its row.
  bool has_device_work(const Names& process_names) const;

 private:
  Counts by_kind_;
  Counts by_pid_;
  std::uint64_t count_ = 0;
  bool has_device_work_ = false;
};

}  // namespace warptrace
