#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "nvidia/cupti.h"
#include "trace/call_kind.h"
#include "trace/spool.h"

namespace warptrace {

// The runtime and driver calls that the loaded CUPTI knows. They are chosen by name, so calls from
// CUDA versions newer than this program are traced too.
class CallCatalog {
 public:
  struct Entry {
    cupti::Domain domain;
    std::uint32_t id;
    std::string_view name;  // without its suffixes; "" for an id that is not in use
    CallKind kind;
    bool is_recorded;
    bool is_per_thread;  // its stream 0 is the thread's own

    // It launches, copies, waits or allocates.
    bool is_essential() const { return kind != CallKind::kOther && kind != CallKind::kPoll; }
    bool marks_capture() const {
      return kind == CallKind::kBeginCapture || kind == CallKind::kEndCapture;
    }
  };

  CallCatalog(const cupti::Functions& cupti, CallDetail detail);

  const std::vector<Entry>& entries() const { return entries_; }

  // The call's place in entries(), or kNone.
  static std::uint32_t index_of(cupti::Domain domain, std::uint32_t id);

 private:
  std::vector<Entry> entries_;
};

}  // namespace warptrace
