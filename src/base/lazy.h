#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/interruption.h"

namespace warptrace {

// A value that is made when it is first asked for, by whichever thread asks first.
template <class Value>
class Lazy {
 public:
  // The arguments are those of its constructor. If that throws, the next call tries again.
  const Value& get(const auto&... arguments) const {
    const Value* made = made_.load(std::memory_order_acquire);
    return made != nullptr ? *made : make(arguments...);
  }

 private:
  // Apart, so that get() is inlined into loops over millions of rows.
  [[gnu::noinline]] const Value& make(const auto&... arguments) const {
    const std::scoped_lock lock(mutex_);
    throw_if_interrupted();
    const Value& value = value_ ? *value_ : value_.emplace(arguments...);
    made_.store(&value, std::memory_order_release);
    return value;
  }

  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
  mutable std::atomic<const Value*> made_ = nullptr;
};

}  // namespace warptrace
