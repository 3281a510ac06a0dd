#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "symbols/stack_frame.h"
#include "trace/stacks/stack_tree.h"

namespace warptrace {

// What one look at a thread showed.
struct ThreadLook {
  struct Line {
    std::uint64_t code = 0;  // the same for equal code objects
    StackFrame frame;
  };

  std::uint32_t tid = 0;
  Time time = 0;
  ThreadState state = ThreadState::kUnspecified;
  bool has_not_run = false;     // since the last look; it then has no lines
  bool knows_if_it_ran = true;  // some systems do not say
  bool is_cut = false;
  std::vector<Line> lines;  // the outermost first
};

// Turns looks into rows. One thread adds to it, and another drains it.
class SampleLog {
 public:
  // The looks at all of a process's threads, which stand for the `period` until the next ones.
  void add(std::uint32_t pid, std::uint32_t parent_pid, const std::vector<ThreadLook>& looks,
           Time period);
  // Each message is passed on once.
  void add_notice(std::string_view id, const std::string& message);

  void drain(BatchBuilder& builder);

 private:
  struct Row {
    std::uint32_t tid = 0;
    StackSample sample;
  };
  // A thread's last look, and since when it has been like that.
  struct Latest {
    StackSample instant;
    Time since = 0;
  };

  bool ends_stack(const ThreadLook::Line& line, const ThreadLook::Line* caller);
  StackId stack_of(const ThreadLook& look);
  void close_rest(std::uint32_t tid, Latest& latest);

  std::mutex mutex_;
  StackTree tree_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Latest> latest_;  // by pid and tid
  std::unordered_map<std::uint64_t, bool> compiles_;                  // by code
  std::vector<Row> rows_;
  std::uint64_t dropped_ = 0;
  std::set<std::string> told_;
  std::vector<std::pair<std::string_view, std::string>> notices_;
};

}  // namespace warptrace
