#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/chrome/events.h"
#include "formats/imported_process.h"

namespace warptrace {

// What the events of JAX and TensorFlow mean. That depends on the names of their rows, which may
// come at any point, so they are kept until the end.
class XlaEvents {
 public:
  void add(const ChromeEvent& event);

  bool is_xla() const;
  std::uint64_t event_count() const { return events_.size(); }

  void finish(ImportedProcess& process);

 private:
  struct Event {
    Time start;
    Time end;
    StringId pid;
    StringId tid;
    Index work;  // which also holds the name
    std::uint32_t correlation;
    bool has_details;  // as only GPU work and the calls behind it have
  };

  const std::string& text(StringId id) { return tables_.rows().strings[id]; }
  std::optional<Stream> stream_of(const Event& event);
  void note_stray_work(ImportedProcess& process);
  void add_host_event(const Event& event, bool launches_kernel, ImportedProcess& process);

  BatchBuilder tables_{0};  // only its strings and works are used
  Table<Event> events_;
  std::map<StringId, std::string> process_names_;
  std::map<std::pair<StringId, StringId>, std::string> thread_names_;
};

}  // namespace warptrace
