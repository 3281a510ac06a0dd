#include "target/snapshots/unasked_snapshots.h"

#include <algorithm>

#include "base/machine_memory.h"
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
constexpr std::uint64_t kLargestLesson = 64 << 20;
// So that the snapshot has the slow step's end, and some steps after it.
constexpr Time kShortestAftermath = 700 * kMillisecond;

std::string describe(const Stall& stall) {
  const std::string usual =
      stall.usual == 0 ? "" : concat(", where the usual step takes ", format_duration(stall.usual));
  return stall.is_hang ? concat("process ", stall.pid, " has finished no GPU work for ",
                                format_duration(stall.length()), usual)
                       : concat("a step took ", format_duration(stall.length()), usual);
}

}  // namespace

UnaskedSnapshots::Episode& UnaskedSnapshots::current() {
  return current_ ? *current_ : current_.emplace(Episode{std::min(kept_from_, file_.kept_from())});
}

void UnaskedSnapshots::notice(const Stall& stall) {
  const auto hang = std::ranges::find_if(
      hangs_, [&](const Episode& one) { return one.hung.contains(stall.source); });
  if (hang != hangs_.end()) {
    // While others worked on, its start has left the file. The snapshot that has it is the better.
    const bool is_lost = stall.span.start < kept_from_;
    if (!is_lost && (!current_ || current_->number == 0)) current_ = std::move(*hang);
    hangs_.erase(hang);
    if (is_lost) return;
  }
  Episode& own = current();
  if (!own.stall || stall.length() > own.stall->length()) own.stall = stall;
  own.resumed = std::min(own.resumed, job_.now());
}

void UnaskedSnapshots::learn() {
  const Time began = job_.now();
  if (began < next_lesson_ || (watch_.knows_all_steps() && began - learned_at_ < kRelearning))
    return;
  try {
    const auto [usual, was_cut_short] = find_usual_steps(
        file_, watch_.last_change(), lesson_bytes_, std::min(kShortestLoop, request_.keep / 2));
    watch_.set_usual(usual);
    if (usual.empty() && was_cut_short) lesson_bytes_ = std::min(2 * lesson_bytes_, kLargestLesson);
    if (!usual.empty()) learned_at_ = began;
  } catch (const Error&) {
    learned_at_ = began;  // the recording reports what is wrong with its file
  }
  release_free_memory();
  next_lesson_ = began + std::max(kShortestLessonPause, (job_.now() - began) * kLessonCostDivisor);
}

// The last number is for hangs, of which each replaces the one before. 0 if there is none left.
std::uint32_t UnaskedSnapshots::number_for(const Stall& stall) {
  const std::uint32_t most = request_.most_unasked;
  if (saved_ + 1 < most || saved_ == 0 || (stall.is_hang && saved_ < most)) return ++saved_;
  return stall.is_hang ? most : 0;
}

void UnaskedSnapshots::save(Episode& episode, const Stall& stall) {
  const bool is_new = episode.number == 0;
  if (is_new) episode.number = number_for(stall);
  if (episode.number == 0) return;
  if (is_new)
    std::erase_if(hangs_, [&](const Episode& one) { return one.number == episode.number; });
  const bool is_last_stall = !stall.is_hang && saved_ + 1 >= request_.most_unasked;
  request_.save_unasked(
      {episode.number,
       describe(stall) + (is_last_stall ? " (from now on, only a hang is saved)" : ""),
       job_.cut({stall.is_hang ? property::kForSilence : property::kForSlowStep,
                 {episode.from, kForever},
                 episode.threads.value_or(ThreadDump()),
                 stall})});
}

void UnaskedSnapshots::follow(const std::vector<Stall>& silences) {
  const Stall& gravest = silences.front();
  const bool may_be_saved = gravest.is_hang || saved_ == 0 || saved_ + 1 < request_.most_unasked;
  Episode& own = current();
  // Again for a hang, since a thread may have moved on since the first sign.
  if (gravest.is_hang || (!own.threads && may_be_saved)) own.threads = job_.dump_all_threads();
  if (!gravest.is_hang) return;
  save(own, gravest);
  for (const Stall& silence : silences) {
    watch_.dismiss_silence(silence.source);
    own.hung.insert(silence.source);
  }
  hangs_.push_back(std::move(own));
  current_.reset();
}

void UnaskedSnapshots::watch(bool is_last) {
  const Time now = job_.now();
  const std::vector<Stall> silences = is_last ? std::vector<Stall>() : watch_.silences(now);
  if (current_ && current_->stall) {
    const Stall stall = *current_->stall;
    if (!is_last && now - current_->resumed < std::max(kShortestAftermath, 3 * stall.usual)) return;
    save(*current_, stall);
    current_.reset();
  } else if (!silences.empty()) {
    follow(silences);
  } else {
    current_.reset();
  }
  if (!is_last && silences.empty() && now - file_.last_work() < kSecond) learn();
  kept_from_ = file_.kept_from();
}

}  // namespace warptrace
