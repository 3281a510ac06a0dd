#include "collector/stacks/operator_log.h"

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

}  // namespace warptrace
