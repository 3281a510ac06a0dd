#include "target/snapshots/unasked_snapshots.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "trace/properties.h"

namespace warptrace {
namespace {

constexpr Time kShortestLoop = kSecond;  // start-up has brief loops of its own
constexpr Time kRelearning = 30 * kSecond;
constexpr Time kShortestLessonPause = 250 * kMillisecond;
// Learning takes at most one part in this many of a core.
constexpr Time kLessonCostDivisor = 20;
constexpr std::uint64_t kLargestLesson = 128 << 20;
// So that the snapshot has the slow step's end, and some steps after it.
constexpr Time kShortestAftermath = 700 * kMillisecond;

std::string describe(const StallWatch::Stall& stall) {
  const std::string usual =
      stall.usual == 0
          ? ""
          : concat(stall.is_hang ? ", where a step takes " : ", where the usual one takes ",
                   format_duration(stall.usual));
  return concat(stall.is_hang ? "the GPU has finished nothing for " : "a step took ",
                format_duration(stall.length), usual);
}

}  // namespace

UnaskedSnapshots::Episode& UnaskedSnapshots::episode() {
  return episode_ ? *episode_ : episode_.emplace(Episode{std::min(kept_from_, file_.kept_from())});
}

void UnaskedSnapshots::notice(const StallWatch::Stall& stall) {
  Episode& own = episode();
  if (!own.stall || stall.length > own.stall->length) own.stall = stall;
  own.resumed = std::min(own.resumed, job_.now());
}

void UnaskedSnapshots::learn() {
  const Time began = job_.now();
  if (began < next_lesson_ || (watch_.knows_all_steps() && began - learned_at_ < kRelearning))
    return;
  try {
    const auto usual = find_usual_steps(file_, calm_since_, lesson_bytes_,
                                        std::min(kShortestLoop, request_.keep / 2));
    watch_.set_usual(usual);
    if (usual.empty()) lesson_bytes_ = std::min(2 * lesson_bytes_, kLargestLesson);
    if (!usual.empty()) learned_at_ = began;
  } catch (const Error&) {
    learned_at_ = began;  // the recording reports what is wrong with its file
  }
  next_lesson_ = began + std::max(kShortestLessonPause, (job_.now() - began) * kLessonCostDivisor);
}

// The last number is kept for a hang.
void UnaskedSnapshots::save(Episode& episode, const StallWatch::Stall& stall) {
  const bool is_last_for_hang = request_.most_unasked > 1 && !stall.is_hang;
  if (episode.number == 0 && saved_ + (is_last_for_hang ? 1 : 0) >= request_.most_unasked) return;
  if (episode.number == 0) episode.number = ++saved_;
  request_.save_unasked(
      {episode.number, describe(stall),
       job_.cut(stall.is_hang ? property::kForSilence : property::kForSlowStep,
                {episode.from, kForever}, episode.threads.value_or(ThreadDump()))});
}

void UnaskedSnapshots::watch(bool is_last) {
  if (saved_ >= request_.most_unasked && !episode_) {
    kept_from_ = kForever;
    return;
  }
  const Time now = job_.now();
  const std::optional<StallWatch::Stall> silence = is_last ? std::nullopt : watch_.silence(now);
  if (episode_ && episode_->stall) {
    const StallWatch::Stall stall = *episode_->stall;
    if (!is_last && now - episode_->resumed < std::max(kShortestAftermath, 3 * stall.usual)) return;
    save(*episode_, stall);
    calm_since_ = episode_->resumed;
    watch_.doubt_usual();
    episode_.reset();
  } else if (silence) {
    Episode& own = episode();
    // Again for a hang, since a thread may have moved on since the first sign.
    const bool is_new_hang = silence->is_hang && !std::exchange(own.has_hung, true);
    if (!own.threads || is_new_hang) own.threads = job_.dump_all_threads();
    if (is_new_hang) save(own, *silence);
  } else {
    episode_.reset();
  }
  if (!is_last && (!silence || silence->is_hang) && job_.now() - file_.last_work() < kSecond)
    learn();
  kept_from_ = file_.kept_from();
}

}  // namespace warptrace
