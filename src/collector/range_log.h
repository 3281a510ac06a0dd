#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collector/outbox.h"
#include "collector/window.h"

namespace warptrace {

// The NVTX ranges, marks and thread names of this process. The program's threads add to it under
// a short lock, and the collector's thread drains it.
class RangeLog {
 public:
  struct Label {
    std::string_view domain;  // from keep(), or empty
    std::string_view name;
  };

  // `on_window_opened` runs, with no lock held, when the range that --range names begins.
  RangeLog(const TraceClock& clock, Window& window, std::function<void()> on_window_opened)
      : clock_(clock), window_(window), on_window_opened_(std::move(on_window_opened)) {}

  // A copy that lasts as long as the process. Equal texts share one.
  const std::string& keep(std::string_view text);

  // Both return the range's depth within its domain; pop() returns -1 if none was open.
  int push(std::uint32_t tid, const Label& label);
  int pop(std::uint32_t tid, std::string_view domain);

  std::uint64_t start(std::uint32_t tid, const Label& label);
  void end(std::uint64_t id);

  void mark(std::uint32_t tid, const Label& label);
  void name_thread(std::uint32_t tid, std::string_view name);

  // The names of the ranges that the thread has pushed, the outermost first.
  std::vector<std::string> open_on(std::uint32_t tid);

  // With `closing`, ranges that are still open end now, and are marked as open.
  void drain(Outbox& outbox, bool closing);

 private:
  struct Entry {
    Time start = 0;
    Time end = 0;
    std::uint32_t tid = 0;
    RangeKind kind = RangeKind::kNested;
    std::string_view domain;
    std::string name;
  };

  // A program may push without ever popping, so past a depth we only count.
  struct Stack {
    std::vector<Entry> entries;
    std::size_t beyond = 0;
  };

  Entry begin(std::uint32_t tid, RangeKind kind, const Label& label);
  void finish(Entry entry, Time now);

  const TraceClock& clock_;
  Window& window_;
  std::function<void()> on_window_opened_;

  std::mutex mutex_;
  std::set<std::string, std::less<>> kept_;
  std::map<std::pair<std::uint32_t, const char*>, Stack> stacks_;  // by thread and domain
  std::map<std::uint64_t, Entry> started_;
  std::uint64_t last_id_ = 0;
  std::vector<Entry> finished_;
  std::size_t finished_bytes_ = 0;
  std::unordered_map<std::uint32_t, std::string> thread_names_;
  std::uint64_t overflowed_ = 0;
  std::uint64_t never_closed_ = 0;
};

}  // namespace warptrace
