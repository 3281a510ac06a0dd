#include "collector/range_log.h"

#include <utility>

namespace warptrace {
namespace {

constexpr std::size_t kMaxFinishedBytes = std::size_t{32} << 20;
constexpr std::size_t kDeepestStack = 1024;
constexpr std::size_t kMaxStarted = std::size_t{1} << 16;

}  // namespace

const std::string& RangeLog::keep(std::string_view text) {
  const std::lock_guard lock(mutex_);
  const auto found = kept_.find(text);
  return found != kept_.end() ? *found : *kept_.emplace(text).first;
}

RangeLog::Entry RangeLog::begin(std::uint32_t tid, RangeKind kind, const Label& label) {
  Entry entry{.tid = tid, .kind = kind, .domain = label.domain, .name = std::string(label.name)};
  if (kind != RangeKind::kMark && window_.is_about(label.name)) {
    window_.range_opened(clock_.now());
    on_window_opened_();
  }
  entry.start = clock_.now();
  return entry;
}

void RangeLog::finish(Entry entry, Time now) {
  if (entry.kind != RangeKind::kMark && window_.is_about(entry.name)) window_.range_closed(now);
  if (!window_.admits_range(entry.start, now)) return;
  if (finished_bytes_ > kMaxFinishedBytes) {
    ++overflowed_;
    return;
  }
  entry.end = now;
  finished_bytes_ += sizeof entry + entry.name.size();
  finished_.push_back(std::move(entry));
}

int RangeLog::push(std::uint32_t tid, const Label& label) {
  Entry entry = begin(tid, RangeKind::kNested, label);
  const std::lock_guard lock(mutex_);
  Stack& stack = stacks_[{tid, label.domain.data()}];
  if (stack.entries.size() < kDeepestStack) {
    stack.entries.push_back(std::move(entry));
  } else {
    if (window_.is_about(entry.name)) window_.range_closed(entry.start);
    ++stack.beyond;
    ++never_closed_;
  }
  return static_cast<int>(stack.entries.size() + stack.beyond - 1);
}

int RangeLog::pop(std::uint32_t tid, std::string_view domain) {
  const Time now = clock_.now();
  const std::lock_guard lock(mutex_);
  Stack& stack = stacks_[{tid, domain.data()}];
  if (stack.beyond > 0) return static_cast<int>(stack.entries.size() + --stack.beyond);
  if (stack.entries.empty()) return -1;
  finish(std::move(stack.entries.back()), now);
  stack.entries.pop_back();
  return static_cast<int>(stack.entries.size());
}

std::vector<std::string> RangeLog::open_on(std::uint32_t tid) {
  std::multimap<Time, std::string> by_start;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, stack] : stacks_) {
    if (key.first != tid) continue;
    for (const Entry& entry : stack.entries) by_start.emplace(entry.start, entry.name);
  }
  std::vector<std::string> names;
  names.reserve(by_start.size());
  for (auto& [start, name] : by_start) names.push_back(std::move(name));
  return names;
}

std::uint64_t RangeLog::start(std::uint32_t tid, const Label& label) {
  Entry entry = begin(tid, RangeKind::kProcess, label);
  const std::lock_guard lock(mutex_);
  if (started_.size() == kMaxStarted) {
    if (window_.is_about(started_.begin()->second.name)) window_.range_closed(entry.start);
    started_.erase(started_.begin());
    ++never_closed_;
  }
  started_.emplace(++last_id_, std::move(entry));
  return last_id_;
}

void RangeLog::end(std::uint64_t id) {
  const Time now = clock_.now();
  const std::lock_guard lock(mutex_);
  if (auto node = started_.extract(id)) finish(std::move(node.mapped()), now);
}

void RangeLog::mark(std::uint32_t tid, const Label& label) {
  Entry entry = begin(tid, RangeKind::kMark, label);
  const Time now = entry.start;
  const std::lock_guard lock(mutex_);
  finish(std::move(entry), now);
}

void RangeLog::name_thread(std::uint32_t tid, std::string_view name) {
  const std::lock_guard lock(mutex_);
  thread_names_[tid] = name;
}

void RangeLog::drain(Outbox& outbox, bool closing) {
  std::unique_lock lock(mutex_);
  const Time now = clock_.now();
  const std::vector<Entry> finished = std::exchange(finished_, {});
  finished_bytes_ = 0;
  const auto thread_names = std::exchange(thread_names_, {});
  const std::uint64_t overflowed = std::exchange(overflowed_, 0);
  const std::uint64_t never_closed = std::exchange(never_closed_, 0);
  std::erase_if(stacks_, [](const auto& stack) { return stack.second.entries.empty(); });
  std::vector<Entry> open;
  for (const auto& [key, stack] : stacks_) {
    open.insert(open.end(), stack.entries.begin(), stack.entries.end());
  }
  for (const auto& [id, entry] : started_) open.push_back(entry);
  lock.unlock();

  for (const auto& [tid, name] : thread_names) outbox.name_thread(tid, name);
  const auto row = [&outbox](const Entry& entry, Time end) {
    return Range{.start = entry.start,
                 .end = end,
                 .thread = outbox.known_thread(entry.tid),
                 .name = outbox.string(entry.name),
                 .domain = outbox.string(entry.domain),
                 .kind = entry.kind};
  };
  Batch& batch = outbox.rows();
  for (const Entry& entry : finished) batch.ranges.push_back(row(entry, entry.end));
  for (const Entry& entry : open) {
    if (!window_.admits_range(entry.start, now)) continue;
    (closing ? batch.ranges : batch.open_ranges).emplace_back(row(entry, now)).is_open = true;
  }
  outbox.count_dropped(overflowed);
  if (never_closed > 0) {
    outbox.add_notice("dropped-ranges",
                      "{count} NVTX ranges were dropped because too many were open at once. Look "
                      "for a push without a pop, or a start without an end.",
                      never_closed);
  }
}

}  // namespace warptrace
