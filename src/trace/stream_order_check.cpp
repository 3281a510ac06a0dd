#include <utility>

#include "trace/impossible_times.h"

namespace warptrace {
namespace {

// Correlation ids count up, and may wrap around. They are there also where the calls are not.
bool was_issued_after(const TraceDraft& trace, const Operation& later, const Operation& earlier) {
  if (later.call != kNone && earlier.call != kNone) return later.call > earlier.call;
  if (later.call != kNone && trace.calls[later.call].start > earlier.start) return true;
  return later.correlation != 0 && earlier.correlation != 0 &&
         static_cast<std::int32_t>(later.correlation - earlier.correlation) > 0;
}

// The calls whose work waits for all earlier work of its stream. Only the extended launches can ask
// for programmatic dependent launch, and ROCm's "streams" are queues that several streams share.
class StrictCalls {
 public:
  explicit StrictCalls(const TraceDraft& trace) : trace_(trace) {
    for (const std::string_view name : trace.strings) {
      by_name_.push_back(name == "cudaLaunchKernel" || name == "cuLaunchKernel" ||
                         name.starts_with("cudaMemcpy") || name.starts_with("cudaMemset"));
    }
  }

  bool issued(const Operation& operation) const {
    return operation.call != kNone && by_name_[trace_.calls[operation.call].name];
  }

 private:
  const TraceDraft& trace_;
  std::vector<bool> by_name_;
};

struct Suspect {
  Operation* operation;
  int overtakers = 0;
  Time successor_start = 0;
};

}  // namespace

void shorten_overtaken_work(TimeCheck& check) {
  // With dependent launch a kernel or two may overtake the one before them, but not a whole run.
  constexpr int kOvertakersForProof = 3;
  constexpr std::size_t kMaxSuspects = 8;
  const StrictCalls strict(check.trace);
  // The long operations that are still running.
  std::vector<std::vector<Suspect>> by_stream(check.trace.streams.size());
  for (Operation& operation : check.trace.operations) {
    std::vector<Suspect>& suspects = by_stream[operation.stream];
    const bool is_long = duration(operation) > kTimeTolerance;
    if ((suspects.empty() && !is_long) || check.is_in_graph(operation)) continue;
    for (Suspect& suspect : suspects) {
      if (operation.end + kTimeTolerance >= suspect.operation->end ||
          !was_issued_after(check.trace, operation, *suspect.operation))
        continue;
      if (suspect.overtakers++ == 0) suspect.successor_start = operation.start;
      if (suspect.overtakers == kOvertakersForProof || strict.issued(operation))
        check.shorten(*suspect.operation, suspect.successor_start);
    }
    std::erase_if(suspects, [&](const Suspect& suspect) {
      return suspect.operation->end <= operation.start;
    });
    if (is_long && suspects.size() < kMaxSuspects) suspects.push_back({&operation});
  }
}

void count_overlaps(TimeCheck& check) {
  // Two engines of a GPU stamp their work a little apart.
  constexpr Time kLongestInnocentOverlap = 100 * kMicrosecond;
  const StrictCalls strict(check.trace);
  std::vector<const Operation*> last_by_stream(check.trace.streams.size());
  for (const Operation& operation : check.trace.operations) {
    const Operation* previous = std::exchange(last_by_stream[operation.stream], &operation);
    if (previous == nullptr) continue;
    const Time overlap = previous->end - operation.start;
    if (overlap > kLongestInnocentOverlap && strict.issued(operation) &&
        was_issued_after(check.trace, operation, *previous) && !check.is_in_graph(*previous))
      check.overlapping.add(overlap);
  }
}

}  // namespace warptrace
