#include "trace/metrics.h"

#include <cmath>

#include "base/text.h"

namespace warptrace {

std::int32_t to_thousandths(double value) {
  return value >= 0 && value < INT32_MAX / 1000
             ? static_cast<std::int32_t>(std::lround(value * 1000))
             : kUnknown;
}

std::string throttle_words(const Sample& sample) {
  if (!is_throttled(sample)) return sample.clock_events < 0 ? "" : "none";
  std::vector<std::string> words;
  for (const ThrottleReason& reason : kThrottleReasons) {
    if ((sample.clock_events & reason.bit) != 0) words.emplace_back(reason.key);
  }
  return join(words, "+");
}

}  // namespace warptrace
