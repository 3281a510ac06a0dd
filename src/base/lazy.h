#pragma once

#include <mutex>
#include <optional>

namespace warptrace {

// A value that is made when it is first asked for, by whichever thread asks first.
template <class Value>
class Lazy {
 public:
  // The arguments are those of its constructor.
  const Value& get(const auto&... arguments) const {
    const std::scoped_lock lock(mutex_);
    return value_ ? *value_ : value_.emplace(arguments...);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
};

}  // namespace warptrace
