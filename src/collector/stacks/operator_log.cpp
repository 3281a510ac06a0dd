#include "collector/stacks/operator_log.h"

#include <cmath>
#include <memory>

namespace warptrace {

OperatorLog::Operator& OperatorLog::named(std::string_view name) {
  for (std::size_t at = std::hash<std::string_view>{}(name);; ++at) {
    std::atomic<Operator*>& slot = slots_[at % slots_.size()];
    Operator* known = slot.load(std::memory_order_acquire);
    if (known == nullptr) {
      if (names_ >= kMaxNames) return others_;
      std::unique_ptr<Operator> added(new Operator{std::string(name)});
      if (slot.compare_exchange_strong(known, added.get())) {
        ++names_;
        return *added.release();
      }
    }
    if (known->name == name) return *known;
  }
}

std::vector<OperatorLog::Operator*> OperatorLog::all() {
  std::vector<Operator*> known = {&others_};
  for (const std::atomic<Operator*>& slot : slots_) {
    if (Operator* one = slot.load(std::memory_order_acquire)) known.push_back(one);
  }
  return known;
}

std::vector<OperatorLog::Runs> OperatorLog::drain() {
  std::vector<Runs> runs;
  for (Operator* one : all()) {
    if (one->host_time != 0)
      runs.push_back({one, one->count.exchange(0), one->host_time.exchange(0)});
  }
  return runs;
}

// What came before fades quickly, since a program may pass on to another loop.
void OperatorLog::note_usual(const std::vector<Runs>& runs, std::uint64_t calls) {
  constexpr double kCallsThatCount = 1000;
  const double kept = kCallsThatCount / (kCallsThatCount + static_cast<double>(calls));
  for (Operator* one : all()) {
    one->usual_count *= kept;
    one->usual_time *= kept;
  }
  calls_ = calls_ * kept + static_cast<double>(calls);
  for (const auto& [one, count, host_time] : runs) {
    one->usual_count += static_cast<double>(count);
    one->usual_time += static_cast<double>(host_time);
  }
}

std::vector<OperatorLog::Runs> OperatorLog::estimate(std::uint64_t calls) {
  std::vector<Runs> runs;
  if (calls == 0 || calls_ == 0) return runs;
  const double share = static_cast<double>(calls) / calls_;
  for (Operator* one : all()) {
    const auto count = static_cast<std::uint64_t>(std::llround(one->usual_count * share));
    if (count > 0) runs.push_back({one, count, std::llround(one->usual_time * share)});
  }
  return runs;
}

}  // namespace warptrace
