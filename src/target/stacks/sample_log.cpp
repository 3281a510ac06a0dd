#include "target/stacks/sample_log.h"

#include <algorithm>
#include <utility>

#include "trace/stacks/purposes.h"
#include "trace/stacks/python_frames.h"
#include "trace/stacks/user_code.h"

namespace warptrace {
namespace {

constexpr std::size_t kMaxPendingRows = std::size_t{1} << 20;
constexpr std::size_t kMaxCodesRemembered = std::size_t{1} << 16;

// A look takes about this long, and the bytes below it would only be noise to compress.
Time coarse(Time time) { return time >> 16 << 16; }

}  // namespace

// The insides of a compiler, and of an installed package's import, make thousands of stacks that
// nobody can act on.
bool SampleLog::ends_stack(const ThreadLook::Line& line, const ThreadLook::Line* caller) {
  const StackFrame& frame = line.frame;
  if (frame.function == "<module>") {
    return caller != nullptr && caller->frame.file.starts_with("<frozen importlib") &&
           !is_user_file(frame.file);
  }
  if (compiles_.size() == kMaxCodesRemembered) compiles_.clear();
  const auto [entry, is_new] = compiles_.try_emplace(line.code);
  if (is_new) entry->second = purpose_of(frame.file, frame.function) == "compiling";
  return entry->second;
}

StackId SampleLog::stack_of(const ThreadLook& look) {
  StackId stack = look.is_cut ? root_of_cut_stack(tree_) : 0;
  const ThreadLook::Line* caller = nullptr;
  for (const ThreadLook::Line& line : look.lines) {
    stack = extend_by_line(tree_, stack, line.code, line.frame);
    if (ends_stack(line, std::exchange(caller, &line))) break;
  }
  dropped_ += stack == StackTree::kDropped ? 1 : 0;
  return stack == StackTree::kDropped ? 0 : stack;
}

void SampleLog::close_rest(std::uint32_t tid, Latest& latest) {
  StackSample rest = latest.instant;
  rest.end = rest.start;
  rest.start = std::exchange(latest.since, rest.end);
  rest.is_instant = false;
  if (rest.start < rest.end) rows_.push_back({tid, rest});
}

void SampleLog::add(std::uint32_t pid, std::uint32_t parent_pid,
                    const std::vector<ThreadLook>& looks, Time period) {
  const std::lock_guard lock(mutex_);
  if (rows_.size() > kMaxPendingRows) {
    dropped_ += looks.size();
    return;
  }
  for (const ThreadLook& look : looks) {
    const auto known = latest_.find({pid, look.tid});
    if (look.has_not_run && known == latest_.end()) continue;
    const StackSample seen{.start = coarse(look.time),
                           .end = coarse(look.time) + coarse(period),
                           .pid = pid,
                           .parent_pid = parent_pid,
                           .stack = look.has_not_run ? known->second.instant.stack : stack_of(look),
                           .state = look.state,
                           .is_instant = true};
    if (known == latest_.end()) {
      latest_[{pid, look.tid}] = {seen, seen.start};
      continue;
    }
    Latest& latest = known->second;
    const bool seems_to_rest = !look.knows_if_it_ran && look.state == ThreadState::kBlocked &&
                               look.state == latest.instant.state &&
                               seen.stack == latest.instant.stack;
    if (!look.has_not_run && !seems_to_rest) {
      close_rest(look.tid, latest);
      latest.instant.end = std::min(latest.instant.end, seen.start);
      rows_.push_back({look.tid, latest.instant});
      latest.since = seen.start;
    }
    latest.instant = seen;
  }
}

void SampleLog::add_notice(std::string_view id, const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (told_.insert(message).second) notices_.emplace_back(id, message);
}

void SampleLog::drain(BatchBuilder& builder) {
  constexpr Time kGoneAfter = 10 * kSecond;
  const std::lock_guard lock(mutex_);
  Time newest = 0;
  for (auto& [thread, latest] : latest_) {
    close_rest(thread.second, latest);
    newest = std::max(newest, latest.since);
  }
  std::erase_if(latest_, [&](const auto& one) { return one.second.since < newest - kGoneAfter; });
  for (auto [tid, sample] : std::exchange(rows_, {})) {
    sample.thread = builder.thread(tid);
    builder.rows().stack_samples.push_back(sample);
  }
  tree_.drain(builder);
  count_dropped_stacks(builder, std::exchange(dropped_, 0));
  for (const auto& [id, message] : std::exchange(notices_, {})) builder.add_notice(id, message);
}

}  // namespace warptrace
