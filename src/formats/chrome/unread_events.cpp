#include "formats/chrome/unread_events.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"

namespace warptrace {
namespace {

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  constexpr std::size_t kLongestRowName = 200;
  const std::string lower = lower_case(text.substr(0, kLongestRowName));
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(lower, word); });
}

bool names_a_device(std::string_view row) {
  return mentions(row, {"gpu", "cuda", "stream", "device"}) && !mentions(row, {"device:cpu"});
}

void count_under(UnreadEvents::Counts& counts, std::string_view key, std::size_t max_keys) {
  auto entry = counts.find(key);
  if (entry == counts.end())
    entry = counts.try_emplace(std::string(counts.size() < max_keys ? key : "others")).first;
  ++entry->second;
}

}  // namespace

void UnreadEvents::add(const ChromeEvent& event, std::string_view kind) {
  constexpr std::size_t kMaxKinds = 8;
  constexpr std::size_t kMaxPids = 4096;
  ++count_;
  count_under(by_kind_, kind, kMaxKinds);
  if (has_device_work_) return;
  count_under(by_pid_, event.pid, kMaxPids);
  has_device_work_ = !event.text(Arg::kStream).empty() || !event.text(Arg::kGrid).empty() ||
                     mentions(event.category, {"gpu", "kernel", "memcpy", "memset"}) ||
                     names_a_device(event.pid) || event.tid.starts_with("stream ");
}

bool UnreadEvents::has_device_work(const Names& process_names) const {
  return has_device_work_ || std::ranges::any_of(process_names, [this](const auto& process) {
           return by_pid_.contains(process.first) && names_a_device(process.second);
         });
}

}  // namespace warptrace
