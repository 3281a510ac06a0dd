#include "collector/window.h"

#include <algorithm>
#include <utility>

namespace warptrace {
namespace {

// Records arrive within moments, so older intervals are not asked about any more.
constexpr std::size_t kIntervalsKept = std::size_t{1} << 18;

void push_bounded(auto& intervals, auto first, auto last) {
  if (intervals.size() == kIntervalsKept) intervals.pop_front();
  intervals.push_back({first, last});
}

}  // namespace

void Window::range_opened(Time now) {
  const std::lock_guard lock(mutex_);
  if (open_ranges_++ > 0) return;
  push_bounded(spans_, now, kForever);
  first_open_ = std::min(first_open_, std::max(now, settings_.delay));
}

void Window::range_closed(Time now) {
  const std::lock_guard lock(mutex_);
  if (open_ranges_ == 0) return;
  if (--open_ranges_ > 0) return;
  spans_.back().last = now;
  if (now < settings_.delay) first_open_ = kForever;
}

Time Window::end_time() const {
  return (!settings_.is_gated() ? settings_.delay : first_open_) + settings_.duration;
}

bool Window::is_open(Time now) const {
  return now >= settings_.delay && now < end_time() && (!settings_.is_gated() || open_ranges_ > 0);
}

void Window::note_call(std::uint32_t correlation, Time now, bool issues_work) {
  const std::lock_guard lock(mutex_);
  const bool admitted = is_open(now);
  if (!admitted && issues_work && !ids_.empty() && !spans_.empty() && open_captures_ == 0)
    missed_since_ = std::min({missed_since_, spans_.back().last, now});
  if (admitted && missed_since_ != kForever)
    push_bounded(pauses_, std::exchange(missed_since_, kForever), spans_.back().first);
  if (admitted) {
    // Signed differences, because ids wrap around and threads arrive slightly out of order.
    const bool is_newest =
        ids_.empty() || static_cast<std::int32_t>(correlation - ids_.back().last) > 0;
    if (is_newest && last_call_admitted_) {
      ids_.back().last = correlation;
    } else if (is_newest) {
      push_bounded(ids_, correlation, correlation);
    }
  }
  last_call_admitted_ = admitted;
}

std::vector<Pause> Window::take_pauses() {
  const std::lock_guard lock(mutex_);
  std::vector<Pause> pauses;
  for (const auto& [first, last] : std::exchange(pauses_, {}))
    pauses.push_back({first, std::max(first, last)});
  return pauses;
}

void Window::note_capture(bool begins, Time now) {
  const std::lock_guard lock(mutex_);
  open_captures_ = std::max(open_captures_ + (begins ? 1 : -1), 0);
  capture_start_ = open_captures_ == 0 ? kForever : std::min(capture_start_, now);
}

bool Window::admits_range(Time start, Time end) const {
  if (admits_span(start, end)) return true;
  const std::lock_guard lock(mutex_);
  return start >= capture_start_;
}

bool Window::admits_call(std::uint32_t correlation) const {
  if (!settings_.is_limited()) return true;
  const std::lock_guard lock(mutex_);
  if (ids_.empty()) return false;
  const std::uint32_t base = ids_.front().first;
  const auto found = std::ranges::partition_point(
      ids_, [&](const auto& ids) { return ids.last - base < correlation - base; });
  return found != ids_.end() && found->first - base <= correlation - base;
}

bool Window::admits_span(Time start, Time end) const {
  if (!settings_.is_limited()) return true;
  const std::lock_guard lock(mutex_);
  start = std::max(start, settings_.delay);
  end = std::min(end, end_time());
  if (start > end) return false;
  if (!settings_.is_gated()) return true;
  const auto found =
      std::ranges::partition_point(spans_, [&](const auto& span) { return span.last < start; });
  return found != spans_.end() && found->first <= end;
}

bool Window::is_about_to_open(Time now, Time lead) const {
  const std::lock_guard lock(mutex_);
  return open_captures_ == 0 && is_open(std::max(now, std::min(now + lead, settings_.delay)));
}

bool Window::is_over(Time now) const {
  const std::lock_guard lock(mutex_);
  return now >= end_time();
}

}  // namespace warptrace
